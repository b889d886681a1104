import { waitFor } from "../wait";

export interface Account {
  username: string;
  password: string;
}

/** One ClickHouse node over HTTP. `parameters` fill the statement's {name:Type} placeholders. */
export class ClickHouseNode {
  constructor(
    readonly url: string,
    private readonly account: Account,
  ) {}

  async run(sql: string, parameters: Record<string, string> = {}, timeoutMs = 60_000): Promise<string> {
    const query = new URLSearchParams({
      default_format: "JSONEachRow",
      output_format_json_quote_64bit_integers: "1",
      wait_end_of_query: "1",
    });
    for (const [name, value] of Object.entries(parameters)) query.set(`param_${name}`, value);
    const response = await fetch(`${this.url}/?${query.toString()}`, {
      method: "POST",
      body: sql,
      headers: { "X-ClickHouse-User": this.account.username, "X-ClickHouse-Key": this.account.password },
      signal: AbortSignal.timeout(timeoutMs),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`ClickHouse refused ${sql.slice(0, 200)}\n${text.trim()}`);
    // Kafka's timestamps are in milliseconds. A record that is produced next must be later than this statement, not level.
    const answeredMs = Date.now();
    await waitFor("the clock to move", () => Date.now() > answeredMs, { intervalMs: 1 });
    return text;
  }

  /** 64-bit integers come back as strings. */
  async rows<Row>(sql: string, parameters: Record<string, string> = {}): Promise<Row[]> {
    const lines = (await this.run(sql, parameters)).split("\n").filter((line) => line !== "");
    return lines.map((line) => JSON.parse(line) as Row);
  }

  async flushLogs(): Promise<void> {
    await this.run("SYSTEM FLUSH LOGS");
  }

  async ping(): Promise<void> {
    await this.run("SELECT 1", {}, 20_000);
  }
}
