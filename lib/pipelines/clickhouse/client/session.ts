import { Agent } from "node:https";
import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { ClickHouseLogLevel, createClient, type ClickHouseClient, type ClickHouseSettings } from "@clickhouse/client";
import { z } from "zod";
import type { Call, Recorder } from "@/lib/core/evidence/recorder";
import { PlainError, SourceError } from "@/lib/core/evidence/source-error";
import type { CellRules } from "@/lib/core/masking/cells";
import { readBody } from "@/lib/core/net/http-request";
import { learnTlsSecrets, tlsOptions } from "@/lib/core/net/tls";
import type { Collection } from "@/lib/kafka/collection";
import type { Observed } from "@/lib/model/observed";
import type { ClickHouseConnection } from "@/lib/model/pipeline";
import { AskedTables, formOf, type AskedTable, type TableQuery } from "./asked-tables";
import type { Step } from "./definitions";
import { ANOTHER_NODE, explain, isFromAnotherNode, refusedSettings } from "./errors";
import type { PartitionAliases } from "./masking";
import { cannotBeTrusted } from "./requirements";
import { together } from "./shared-reads";
import { nested, sql, type Sql } from "./sql";

/** A table that is sent beside a query and lasts only as long: ClickHouse's "external data". It needs no grant. */
export interface Attachment {
  name: string;
  /** As in CREATE TABLE. */
  columns: string;
  format: "RowBinary" | "JSONEachRow" | "TabSeparated";
  bytes: Buffer;
}

/** The body and the headers of a request that carries it. */
function asForm({ name, columns, format, bytes }: Attachment): {
  values: Readable;
  http_headers: Record<string, string>;
} {
  const boundary = randomUUID();
  const part = (disposition: string): string =>
    `--${boundary}\r\nContent-Disposition: form-data; ${disposition}\r\n\r\n`;
  const field = (suffix: string, value: string): string => `${part(`name="${name}_${suffix}"`)}${value}\r\n`;
  const head = field("structure", columns) + field("format", format) + part(`name="${name}"; filename="${name}"`);
  const body = [Buffer.from(head), bytes, Buffer.from(`\r\n--${boundary}--\r\n`)];
  return {
    values: Readable.from(body, { objectMode: false }),
    http_headers: { "Content-Type": `multipart/form-data; boundary=${boundary}` },
  };
}

const LARGEST_ANSWER_BYTES = 96 * 2 ** 20;
// With three nodes behind a balancer that picks at random, one query in 3,000 fails to reach its node.
const MOST_TRIES_FOR_A_NODE = 20;
const MOST_THREADS = 4;
/** More than those threads can read, so a query that could never end in time is refused before it starts. */
const MOST_ROWS_PER_SECOND = 100_000_000;
/** A query waits while one with a lower number, other than 0, runs. */
const LOW_PRIORITY = 100;

/** What the user's profile sets, which Rowtrace never loosens. 0 is no limit. */
export type OwnLimits = Record<"seconds" | "rows" | "threads" | "priority", number>;

const NULL_TEXT = "ᴺᵁᴸᴸ";

// Every value comes as text: whether 64-bit numbers are quoted in the other JSON formats depends on the version.
const answerSchema = z.object({
  meta: z.array(z.object({ name: z.string() })),
  data: z.custom<(string | null)[][]>(Array.isArray),
  statistics: z.object({ rows_read: z.coerce.number(), bytes_read: z.coerce.number() }).optional(),
  exception: z.string().optional(),
});

type ServerAnswer = z.infer<typeof answerSchema>;

export interface Query extends TableQuery {
  title: string;
  live?: boolean;
  cells?: CellRules;
  attachment?: Attachment;
  /** Recorded in place of `sql`, which cannot be pasted without its attachment. It must say how it differs. */
  byHand?: Sql;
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
  flag(name: string): boolean {
    return this.text(name) === "1";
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
  readonly #answers = new Map<string, Promise<unknown>>();
  /** Null to ask only the server that answers the address. */
  cluster: string | null = null;
  /** The node that must answer whatever is not asked of the cluster, since a load balancer may send each query elsewhere. */
  pinned: string | null = null;
  skipsDeadNodes = false;
  /** Such as "2 of 3 nodes", once the roll has been called. */
  reach: string | null = null;
  /** Set where the table is partitioned by a masked column. */
  partitionAliases: PartitionAliases | null = null;
  /** The route, once it is discovered. */
  steps: Step[] = [];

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

  /** Whether this setting is sent with each query. */
  sets(setting: string): boolean {
    return setting in this.#settings;
  }

  /** For what does not change during a run. */
  once<T>(key: string, ask: () => Promise<T>): Promise<T> {
    if (!this.#answers.has(key)) this.#answers.set(key, ask());
    return this.#answers.get(key) as Promise<T>;
  }

  /** A user with `readonly=1` may change no setting, and one with `readonly=2` may not change that one. */
  useSettingsFor(readonly: number, cuttingModes: string[], own: OwnLimits): void {
    this.#cuttingModes = cuttingModes;
    if (readonly === 1) return;
    const seconds = Math.ceil(this.callTimeoutMs / 1000);
    const atMost = (set: number, most: number): number => Math.min(set || Infinity, most);
    this.#settings = {
      ...(readonly === 0 ? { readonly: "2" } : {}),
      max_execution_time: atMost(own.seconds, seconds),
      max_rows_to_read: String(atMost(own.rows, seconds * MOST_ROWS_PER_SECOND)),
      max_threads: atMost(own.threads, MOST_THREADS),
      priority: String(Math.max(own.priority, LOW_PRIORITY)),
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
    if (this.cluster === null) return nested(each);
    return sql`
      clusterAllReplicas(${this.cluster}, view(
        ${each}
      ))`;
  }

  /** A query for those rows, in the order of their column `node`. */
  byNode(each: Sql): Sql {
    return sql`
      SELECT * FROM ${this.onEveryNode(each)}
      ORDER BY node`;
  }

  select<T>(query: Query, interpret: (rows: Row[]) => T): Promise<Observed<T>> {
    const spread = query.sql.text.includes("clusterAllReplicas(");
    const pinned = spread ? null : this.pinned;
    const settings = spread && this.skipsDeadNodes ? "\nSETTINGS skip_unavailable_shards = 1" : "";
    const textOf = (statement: Sql): string => (pinned ? onlyOn(pinned, statement) : statement).text + settings;
    const [text, shown] = [textOf(query.sql), textOf(query.byHand ?? query.sql)];
    const tries = pinned ? MOST_TRIES_FOR_A_NODE : 1;
    const { url } = this.connection;
    const aliases = this.partitionAliases;
    const call: Call = {
      source: "clickhouse",
      title: query.title,
      text: aliases?.inQuery(shown) ?? shown,
      address: url,
      live: query.live,
      cells: (column) => aliases?.cells(column) ?? query.cells?.(column),
    };
    return this.recorder.record(call, async (signal) => {
      const { attachment } = query;
      const sent = attachment ? this.#send(text, signal, attachment, tries) : this.#share(query, textOf, signal, tries);
      const answer = await sent.catch((error: unknown) => {
        throw explain(error, this.connection);
      });
      const columns = answer.meta.map((column) => column.name);
      const indexes = new Map(columns.map((name, index) => [name, index]));
      const rows = answer.data.map((cells) => cells.map((cell) => (cell === NULL_TEXT ? null : cell)));
      const value = interpret(rows.map((cells) => new Row(indexes, cells)));
      return { value, columns, rows, answeredBy: spread && this.reach ? `${this.reach}, through ${url}` : url };
    });
  }

  selectEach<T>(query: Query, interpret: (row: Row, index: number, rows: Row[]) => T): Promise<Observed<T[]>> {
    return this.select(query, (rows) => rows.map(interpret));
  }

  async close(): Promise<void> {
    await this.#client.close();
    this.#agent?.destroy();
  }

  async #share(query: Query, textOf: (sql: Sql) => string, signal: AbortSignal, tries: number): Promise<ServerAnswer> {
    const [settings, { shared }] = [this.#settings, query];
    const key = JSON.stringify([this.connection, settings, textOf(formOf(query))]);
    const { answer: sent, askers } = await together(key, shared?.asked, async (all) => {
      const tables = new AskedTables(all.filter((one): one is AskedTable => !!one));
      const answer = await this.#send(textOf(shared?.sqlOf(tables) ?? query.sql), signal, undefined, tries);
      return { answer, tables, refused: Object.keys(settings).filter((name) => !this.sets(name)) };
    });
    const { answer, tables, refused } = sent;
    this.#stopSetting(refused);
    if (!shared || askers.length === 1) return answer;
    const column = shared.by === null ? null : answer.meta.findIndex(({ name }) => name === shared.by);
    const data = answer.data.length > shared.mostRows ? null : tables.rowsOf(shared.asked, answer.data, column);
    return data ? { ...answer, data } : this.#send(textOf(query.sql), signal, undefined, tries);
  }

  #stopSetting(refused: string[]): void {
    this.#settings = Object.fromEntries(Object.entries(this.#settings).filter(([name]) => !refused.includes(name)));
  }

  async #send(
    text: string,
    signal: AbortSignal,
    attachment: Attachment | undefined,
    tries: number,
  ): Promise<ServerAnswer> {
    const settings = this.#settings;
    const unguarded = this.#cuttingModes.filter((mode) => !this.sets(mode));
    if (unguarded.length > 0) throw cannotBeTrusted(unguarded, this.connection.username);
    let body: string;
    try {
      const query = `${text}\nFORMAT JSONCompactStrings`;
      const form = attachment && asForm(attachment);
      const { stream } = await this.#client.exec({
        query,
        clickhouse_settings: settings,
        abort_signal: signal,
        ...form,
        // Some balancers pick a node for each connection, so one that leads to the wrong node must not be used again.
        ...(tries > 1 && { http_headers: { ...form?.http_headers, Connection: "close" } }),
      });
      signal.addEventListener("abort", () => stream.destroy(), { once: true });
      body = await readBody(stream, LARGEST_ANSWER_BYTES);
    } catch (error) {
      if (tries > 1 && isFromAnotherNode(error)) return this.#send(text, signal, attachment, tries - 1);
      // A managed service fixes some settings. The others, the time limit among them, still hold.
      const refused = refusedSettings(error, Object.keys(settings));
      if (refused === null) throw error;
      this.#stopSetting(refused);
      return this.#send(text, signal, attachment, tries);
    }
    const answer = parseAnswer(body);
    const { cost } = this.recorder;
    cost.queries += 1;
    cost.rows += answer.statistics?.rows_read ?? 0;
    cost.bytes += answer.statistics?.bytes_read ?? 0;
    return answer;
  }
}

// The subquery is worked out first, so it fails also where the answer would have no row.
function onlyOn(node: string, query: Sql): Sql {
  return sql`
    SELECT * FROM (
      ${query}
    ) WHERE (SELECT throwIf(${NODE_NAME} != ${node}, ${ANOTHER_NODE})) = 0`;
}

// An error that strikes after the first rows were sent arrives inside a response whose status is 200.
function parseAnswer(body: string): ServerAnswer {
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

export interface TableCollection extends Collection {
  clickhouse: Session;
}
