import { Agent } from "node:https";
import { ClickHouseLogLevel, createClient, type ClickHouseClient, type ClickHouseSettings } from "@clickhouse/client";
import { z } from "zod";
import type { CellRules } from "@/lib/masking/cells";
import type { Observed } from "@/lib/model/observed";
import type { ClickHouseConnection } from "@/lib/model/pipeline";
import type { Call, Recorder } from "../recorder";
import { readBody } from "../response-body";
import { PlainError, SourceError } from "../source-error";
import { learnTlsSecrets, tlsOptions } from "../tls";
import { asForm, type Attachment } from "./attachment";
import { explain, refusesSettings } from "./errors";
import type { PartitionAliases } from "./masking";
import { cannotBeTrusted } from "./overflow";
import { sql, type Sql } from "./sql";

const LARGEST_ANSWER_BYTES = 96 * 2 ** 20;
const NULL_TEXT = "ᴺᵁᴸᴸ";

// Every value comes as text: whether 64-bit numbers are quoted in the other JSON formats depends on the version.
const answerSchema = z.object({
  meta: z.array(z.object({ name: z.string() })),
  data: z.custom<(string | null)[][]>(Array.isArray),
  exception: z.string().optional(),
});

export interface Query {
  title: string;
  sql: Sql;
  live?: boolean;
  cells?: CellRules;
  attachment?: Attachment;
}

export class Row {
  constructor(
    private readonly columns: Map<string, number>,
    private readonly cells: (string | null)[],
  ) {}

  maybe(name: string): string | null {
    const index = this.columns.get(name);
    if (index === undefined) throw new Error(`ClickHouse's answer has no column ${name}.`);
    return this.cells[index] ?? null;
  }
  text(name: string): string {
    return this.maybe(name) ?? "";
  }
  number(name: string): number {
    return Number(this.text(name));
  }
  offset(name: string): bigint {
    return BigInt(this.text(name));
  }
  /** For a column made with `utc`. */
  ms(name: string): number {
    return Date.parse(`${this.text(name).replace(" ", "T")}Z`);
  }
  maybeMs(name: string): number | null {
    return this.maybe(name) === null ? null : this.ms(name);
  }
}

export const utc = (time: Sql): Sql => sql`toDateTime64(${time}, 3, 'UTC')`;

/** `hostName()` alone is the same for two servers on one machine. */
export const NODE_NAME: Sql = sql`concat(hostName(), ':', toString(tcpPort()))`;

/** Sends SELECT statements to one server, and through it to the other nodes of its cluster. */
export class Session {
  readonly #client: ClickHouseClient;
  readonly #agent: Agent | undefined;
  #settings: ClickHouseSettings = {};
  #cuttingModes: string[] = [];
  /** Null to ask only the server that answers the address. */
  cluster: string | null = null;
  skipsDeadNodes = false;
  /** Such as "2 of 3 nodes", once the roll has been called. */
  reach: string | null = null;
  /** Set where the table is partitioned by a masked column. */
  partitionAliases: PartitionAliases | null = null;

  constructor(
    readonly connection: ClickHouseConnection,
    readonly recorder: Recorder,
    private readonly callTimeoutMs: number,
  ) {
    recorder.redactor.learn(connection.password);
    learnTlsSecrets(connection.tls, recorder.redactor);
    // The client's own `tls` takes neither a passphrase nor a name, nor a certificate without a CA.
    this.#agent = connection.url.startsWith("https:")
      ? new Agent({ keepAlive: true, maxSockets: 10, ...tlsOptions(connection.tls) })
      : undefined;
    this.#client = createClient({
      http_agent: this.#agent,
      url: connection.url,
      username: connection.username,
      password: connection.password,
      database: "system",
      application: "rowtrace",
      request_timeout: callTimeoutMs + 1000,
      log: { level: ClickHouseLogLevel.OFF },
    });
  }

  get acceptsSettings(): boolean {
    return Object.keys(this.#settings).length > 0;
  }

  /** A user with `readonly=1` may change no setting, and one with `readonly=2` may not change that one. */
  useSettingsFor(readonly: number, cuttingModes: string[] = []): void {
    this.#cuttingModes = cuttingModes;
    if (readonly === 1) return;
    this.#settings = {
      ...(readonly === 0 ? { readonly: "2" } : {}),
      max_execution_time: Math.ceil(this.callTimeoutMs / 1000),
      cancel_http_readonly_queries_on_client_close: 1,
      // A profile may say "break" or "skip", which turns a limit or a dead node into a short answer with no error.
      timeout_overflow_mode: "throw",
      read_overflow_mode: "throw",
      result_overflow_mode: "throw",
      skip_unavailable_shards: 0,
      ...Object.fromEntries(cuttingModes.map((mode) => [mode, "throw"])),
    };
  }

  /** A table expression with the rows that `each` gives on every node. */
  onEveryNode(each: Sql): Sql {
    if (this.cluster === null) {
      return sql`
        (
          ${each}
        )`;
    }
    return sql`
      clusterAllReplicas(${this.cluster}, view(
        ${each}
      ))`;
  }

  select<T>(query: Query, interpret: (rows: Row[]) => T): Promise<Observed<T>> {
    const spread = query.sql.text.includes("clusterAllReplicas(");
    const text = query.sql.text + (spread && this.skipsDeadNodes ? "\nSETTINGS skip_unavailable_shards = 1" : "");
    const { url } = this.connection;
    const aliases = this.partitionAliases;
    const call: Call = {
      source: "clickhouse",
      title: query.title,
      text: aliases?.inQuery(text) ?? text,
      address: url,
      live: query.live,
      cells: (column) => aliases?.cells(column) ?? query.cells?.(column),
    };
    return this.recorder.record(call, async (signal) => {
      const answer = await this.#send(text, signal, query.attachment).catch((error: unknown) => {
        throw explain(error, this.connection, text);
      });
      const columns = answer.meta.map((column) => column.name);
      const indexes = new Map(columns.map((name, index) => [name, index]));
      const rows = answer.data.map((cells) => cells.map((cell) => (cell === NULL_TEXT ? null : cell)));
      const value = interpret(rows.map((cells) => new Row(indexes, cells)));
      return { value, columns, rows, answeredBy: spread && this.reach ? `${this.reach}, through ${url}` : url };
    });
  }

  async close(): Promise<void> {
    await this.#client.close();
    this.#agent?.destroy();
  }

  async #send(text: string, signal: AbortSignal, attachment?: Attachment): Promise<z.infer<typeof answerSchema>> {
    const settings = this.#settings;
    if (!this.acceptsSettings && this.#cuttingModes.length > 0) {
      throw cannotBeTrusted(this.#cuttingModes, this.connection.username);
    }
    let body: string;
    try {
      const query = `${text}\nFORMAT JSONCompactStrings`;
      const form = attachment && asForm(attachment);
      const { stream } = await this.#client.exec({
        query,
        clickhouse_settings: settings,
        abort_signal: signal,
        ...form,
      });
      signal.addEventListener("abort", () => stream.destroy(), { once: true });
      body = await readBody(stream, LARGEST_ANSWER_BYTES);
    } catch (error) {
      if (Object.keys(settings).length === 0 || !refusesSettings(error)) throw error;
      this.#settings = {};
      return this.#send(text, signal, attachment);
    }
    return parseAnswer(body);
  }
}

// An error that strikes after the first rows were sent arrives inside a response whose status is 200.
function parseAnswer(body: string): z.infer<typeof answerSchema> {
  let answer;
  try {
    answer = answerSchema.parse(JSON.parse(body));
  } catch {
    throw new PlainError(
      "The answer broke off, or is not ClickHouse's JSON.",
      "Check that the connection's `url` is ClickHouse's HTTP address, then run the recorded SQL by hand.",
    );
  }
  if (answer.exception) throw new SourceError(answer.exception, "Run the recorded SQL by hand to see the whole error.");
  return answer;
}
