import { faultOf, subjectsOf, type Fault } from "@/lib/core/doctor/findings";
import type { Examination } from "@/lib/kafka/doctor/examination";
import type { Gap } from "@/lib/model/observed";
import { idPartsOf, type SqlUpstream, type UpstreamSource } from "@/lib/model/pipeline";
import { plural } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";
import { readUpstream } from "./collect";

const CHECKS = subjectsOf("upstream", "Upstream", { query: "What was produced" });

function postgresGrant({ query, connection }: SqlUpstream, reason: string): string | null {
  const quoted = (name: string): string => (/^[a-z_][a-z\d_]*$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`);
  const [, kind, name] = /permission denied for (table|view|materialized view|schema) ([\w$-]+)\.$/.exec(reason) ?? [];
  if (name === undefined) return null;
  const user = quoted(connection.username);
  if (kind === "schema") return `GRANT USAGE ON SCHEMA ${quoted(name)} TO ${user};`;
  // The server leaves the schema out. The query has it, unless the table is on the search path.
  const qualified = [...query.matchAll(/("[^"]+"|\w+)\.(?:"([^"]+)"|(\w+))/g)].find(
    ([, , exact, plain]) => (exact ?? plain?.toLowerCase()) === name,
  );
  return `GRANT SELECT ON ${qualified?.[0] ?? quoted(name)} TO ${user};`;
}

function mysqlGrant({ connection }: SqlUpstream, reason: string): string | null {
  const denial =
    /SELECT command denied to user ('[^'\\]*')@'[^'\\]*' for table (?:'([\w$-]+)'|`([\w$-]+)`\.`([\w$-]+)`)/;
  const [, account, alone, database = connection.database, table = alone] = denial.exec(reason) ?? [];
  if (account === undefined || table === undefined) return null;
  // The server names the host that Rowtrace came from, which need not be the account's.
  return `GRANT SELECT ON \`${database.replaceAll("`", "``")}\`.\`${table}\` TO ${account}@'%'; -- or the host that the account has`;
}

function explainUpstream(source: UpstreamSource, gap: Gap): Fault {
  if (source.kind === "http") return faultOf(gap);
  const line = (source.kind === "postgres" ? postgresGrant : mysqlGrant)(source, gap.reason);
  const { host, port, database } = source.connection;
  const where = `The database ${database} at ${host}:${port}`;
  return { ...faultOf(gap), grants: line === null ? [] : [{ where, language: "sql", line }] };
}

export async function examineUpstream(
  { pipeline, scope, findings, recorder }: Examination,
  source: UpstreamSource,
): Promise<void> {
  const window = { from: new Date(scope.fromMs).toISOString(), to: new Date(scope.toMs).toISOString() };
  const claim = await readUpstream(source, idPartsOf(pipeline), window, recorder);
  if (!claim.ok) {
    findings.read(CHECKS.query, claim, (gap) => explainUpstream(source, gap));
    return;
  }
  const said = claim.value.kind === "ids" ? plural(claim.value.ids.length, "id") : plural(claim.value.count, "record");
  findings.judged(CHECKS.query, { detail: `${said} in a recent ${formatDuration(scope.toMs - scope.fromMs)}.` }, claim);
}
