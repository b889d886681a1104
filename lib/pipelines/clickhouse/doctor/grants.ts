import { faultOf, problem, type Fault, type Findings, type Subject } from "@/lib/core/doctor/findings";
import type { Examination } from "@/lib/kafka/doctor/examination";
import type { LogName } from "@/lib/model/connections";
import type { TableName } from "@/lib/model/facts/table";
import type { Gap, Observed } from "@/lib/model/observed";
import { spelled, spelledTable } from "../client/grants";
import { isAtLeast } from "../client/requirements";
import type { Session } from "../client/session";
import { SYSTEM_LOGS } from "../client/system-logs";
import { tryTable } from "../client/table";
import { unquoted } from "../route/view-query";

export const system = (table: string): TableName => ({ database: "system", table });

const NAME = String.raw`(\*|\w+|\x60(?:[^\x60\\]|\\.)+\x60)`;
const NAMED_GRANT = new RegExp(
  String.raw`necessary to have (?:the )?grant ([A-Z][A-Z ]*?)(?:\(.*?\))? ON ${NAME}\.${NAME}`,
);
// Newer servers name it in the first way, and take it in the second.
const REMOTE = /necessary to have (?:the )?grant (?:READ ON REMOTE|REMOTE ON \*\.\*)/;
const SYSTEM_LOG = new RegExp(`^(${Object.values(SYSTEM_LOGS).join("|")})(_\\d+)?$`);

export type FaultsIn<T> = (answer: T) => Fault[];

const isDenial = (reason: string): boolean => reason.includes("ACCESS_DENIED");
const isAbsence = (reason: string): boolean => /UNKNOWN_(TABLE|DATABASE)/.test(reason);

const WILDCARD_GRANTS_SINCE = "24.10";

/** Works out which grants a failed read lacks. */
export class Grants {
  constructor(
    private readonly session: Session,
    private readonly version: string,
    private readonly findings: Findings,
  ) {}

  /** A read of these tables passes if it was answered, and the answer has no faults. */
  async check<T>(subject: Subject, read: Observed<T>, tables: TableName[], faultsIn?: FaultsIn<T>): Promise<void> {
    const faults = read.ok ? faultsIn?.(read.value) : await this.explain(read, tables);
    this.findings.judged(subject, { faults }, read);
  }

  lacks(privilege: string): Fault {
    const { url, username } = this.session.connection;
    const line = `GRANT ${privilege} TO ${spelled(username)};`;
    return {
      ...problem(
        `ClickHouse at ${url} denies the user ${username} \`${privilege.replaceAll("`", "")}\`.`,
        "Run the GRANT under Missing access.",
      ),
      grants: [{ where: `ClickHouse at ${url}, on every node`, language: "sql", line }],
    };
  }

  /** The table that holds a log: the user's archive, or else the system's own. */
  logTable(log: LogName): TableName {
    return this.session.connection.logs?.[log] ?? system(SYSTEM_LOGS[log]);
  }

  /** Tries each table alone. The faults are of those that are denied, or are not there. */
  async ofTables(tables: TableName[], everyNode = true): Promise<Fault[]> {
    const faults: Fault[] = [];
    for (const name of tables) {
      let tried = await this.#try(name, false);
      // An archive may be a central one, on this node alone.
      const isArchive = Object.values(this.session.connection.logs ?? {}).includes(name);
      if (tried.ok && everyNode && !isArchive && this.session.cluster !== null) tried = await this.#try(name, true);
      if (tried.ok) continue;
      // An archive that is a view can be denied for its source.
      const [named] = isArchive ? this.#named(tried.reason) : [];
      if (isDenial(tried.reason)) faults.push(named ?? this.#lacksSelect(name));
      else if (isAbsence(tried.reason)) faults.push(absent(name));
    }
    return faults;
  }

  /** `tables` are those that the read selects from. */
  async explain(failure: Pick<Gap, "reason" | "remedy">, tables: TableName[], everyNode = true): Promise<Fault[]> {
    const mayBeAccess = isDenial(failure.reason) || isAbsence(failure.reason);
    const faults = mayBeAccess ? [...(await this.ofTables(tables, everyNode)), ...this.#named(failure.reason)] : [];
    return faults.length > 0 ? faults : [faultOf(failure)];
  }

  #named(reason: string): Fault[] {
    if (REMOTE.test(reason)) return [this.lacks("REMOTE ON *.*")];
    const [, privilege, database = "", table = ""] = NAMED_GRANT.exec(reason) ?? [];
    if (privilege === undefined) return [];
    if (privilege !== "SELECT" || table === "*") return [this.lacks(`${privilege} ON ${database}.${table}`)];
    return [this.#lacksSelect({ database: unquoted(database), table: unquoted(table) })];
  }

  #lacksSelect({ database, table }: TableName): Fault {
    const log = database === "system" ? SYSTEM_LOG.exec(table)?.[1] : undefined;
    // The star takes in the copies that upgrades leave behind, such as query_log_0.
    if (log && isAtLeast(this.version, WILDCARD_GRANTS_SINCE)) return this.lacks(`SELECT ON system.${log}*`);
    return this.lacks(`SELECT ON ${spelledTable({ database, table })}`);
  }

  #try(name: TableName, everyNode: boolean): Promise<Observed<null>> {
    const key = JSON.stringify(["access", name.database, name.table, everyNode]);
    return this.session.once(key, () => tryTable(this.session, name, everyNode));
  }
}

function absent({ database, table }: TableName): Fault {
  return database === "system"
    ? problem(
        `A node of ClickHouse has no \`system.${table}\`.`,
        `Turn it on with <${table}> in the server's config. The table appears with its first row.`,
      )
    : problem(
        `ClickHouse has no table \`${database}.${table}\`.`,
        "Check its name in the config, and the connection's `url`.",
      );
}

export interface TableExamination extends Examination {
  clickhouse: Session;
  grants: Grants;
}
