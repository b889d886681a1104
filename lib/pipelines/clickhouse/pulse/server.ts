import { partOf, type SharedReads } from "@/lib/kafka/shared-reads";
import type { KafkaTable } from "@/lib/model/facts/route";
import { dotted, type TableName } from "@/lib/model/facts/table";
import type { Part, PartLink } from "@/lib/model/health";
import { evidenceOf, observed, valueOf, type Observed } from "@/lib/model/observed";
import type { ClickHouseConnection } from "@/lib/model/pipeline";
import { readLastWrites, readRefusedInserts, type RefusedInserts } from "../client/activity";
import type { Definition } from "../client/definitions";
import { readKafkaEngines } from "../client/kafka-consumers";
import { greet, readNodes } from "../client/nodes";
import { readDefinitions } from "../client/route";
import { Session } from "../client/session";
import { isView } from "../route/graph";
import { kafkaTableOf } from "../writers/kafka-engine/settings";

const WRITES_SEARCHED_MS = 86_400_000;
export const SUSPECTED_FOR_MS = 3_600_000;

/** All of one server's tables, and what leads from each to the next. */
export class Tables {
  readonly #known: Map<string, Definition>;
  readonly #next = new Map<string, string[]>();
  readonly #before = new Map<string, string[]>();

  constructor(
    definitions: Definition[],
    private readonly url: string,
  ) {
    this.#known = new Map(definitions.map((one) => [dotted(one), one]));
    for (const one of definitions)
      for (const next of [...one.readers, ...(one.target ? [one.target] : [])]) {
        this.#next.set(dotted(one), [...(this.#next.get(dotted(one)) ?? []), dotted(next)]);
        this.#before.set(dotted(next), [...(this.#before.get(dotted(next)) ?? []), dotted(one)]);
      }
  }

  has(name: TableName): boolean {
    return this.#known.has(dotted(name));
  }

  #walk(start: string, steps: Map<string, string[]>): string[] {
    const found = new Set([start]);
    // A Kafka table that a view writes to produces records, and those are another pipeline's.
    for (const name of found)
      if (name === start || this.#known.get(name)?.engine !== "Kafka")
        for (const next of steps.get(name) ?? []) found.add(next);
    return [...found];
  }

  /** Each with the table itself. */
  after(name: string): string[] {
    return this.#walk(name, this.#next);
  }

  before(name: string): string[] {
    return this.#walk(name, this.#before);
  }

  /** Where a plain consumer's rows come in. */
  rootsOf(name: string): string[] {
    const roots = this.before(name).filter((one) => !this.#before.has(one) && this.#known.get(one)?.engine !== "Kafka");
    return roots.length > 0 ? roots : [name];
  }

  partOf(name: string): Part {
    const known = this.#known.get(name);
    const holdsRows = known && isView(known) && known.target?.table.startsWith(".inner");
    const kind = known?.engine === "Kafka" ? "writer" : known && isView(known) && !holdsRows ? "view" : "table";
    return partOf(kind, name, this.url);
  }

  /** A view's own table goes by the view's name. */
  linksFrom(start: string): PartLink[] {
    const shown = (name: string): string => (name.includes("..inner") ? (this.#before.get(name)?.[0] ?? name) : name);
    const names = this.after(start);
    return names.flatMap((from) =>
      (this.#next.get(from) ?? [])
        .filter((to) => names.includes(to) && shown(to) !== from)
        .map((to): PartLink => [this.partOf(shown(from)), this.partOf(to)]),
    );
  }
}

export interface ServerPulse {
  tables: Tables;
  kafkaTables: KafkaTable[];
  /** Why some of its nodes were not read. */
  shortfall: string | null;
  lastWrites: Observed<Map<string, number>>;
  refused: Observed<RefusedInserts[]>;
}

/** The session is closed once `use` is done. */
export async function withSession<T>(
  connection: ClickHouseConnection,
  recorder: SharedReads["recorder"],
  use: (session: Session, shortfall: string | null) => Promise<Observed<T>>,
): Promise<Observed<T>> {
  const session = new Session(connection, recorder, recorder.callTimeoutMs);
  try {
    const server = await greet(session);
    const nodes = server.ok ? await readNodes(session, server.value, null) : server;
    return nodes.ok ? await use(session, nodes.value.clustersHidden ? null : nodes.value.shortfall) : nodes;
  } finally {
    await session.close();
  }
}

/** The same few queries, however many pipelines end in it. */
export function readServer(connection: ClickHouseConnection, reads: SharedReads): Promise<Observed<ServerPulse>> {
  const read = async (session: Session, shortfall: string | null): Promise<Observed<ServerPulse>> => {
    const [definitions, engines, lastWrites, refused] = await Promise.all([
      readDefinitions(session, null),
      readKafkaEngines(session),
      readLastWrites(session, Date.now() - WRITES_SEARCHED_MS),
      readRefusedInserts(session, Date.now() - SUSPECTED_FOR_MS),
    ]);
    if (!definitions.ok) return definitions;
    const [tables, kafkaTables] = [
      new Tables(definitions.value, connection.url),
      (valueOf(engines) ?? []).map(kafkaTableOf),
    ];
    return observed({ tables, kafkaTables, shortfall, lastWrites, refused }, evidenceOf(lastWrites, refused));
  };
  return reads.once(connection, "server", () => withSession(connection, reads.recorder, read));
}
