import { isWholeServer, labVersions, takesWildcardGrants } from "../versions";
import { LOOPBACK } from "./ports";

export const WRITER = "lab";
export const READER = "rowtrace";

export interface Secrets {
  writer: string;
  reader: string;
  cluster: string;
}

const LOGS = ["query_log", "part_log", "query_views_log", "asynchronous_insert_log"];
const OTHER_SYSTEM_TABLES = [
  "parts",
  "detached_parts",
  "mutations",
  "merge_tree_settings",
  "clusters",
  "one",
  "replicas",
  "distribution_queue",
  "kafka_consumers",
  "dead_letter_queue",
];

// A profile under which a query that reaches its limit ends early with no error.
const CUT_SHORT =
  "<max_rows_to_group_by>100000</max_rows_to_group_by><group_by_overflow_mode>any</group_by_overflow_mode>";

const STOP_ON_CLOSE = "<cancel_http_readonly_queries_on_client_close>1</cancel_http_readonly_queries_on_client_close>";

/** What the manual lists for the system database. An upgrade leaves copies of the logs behind, such as query_log_0. */
function systemGrants(logs: string[]): string[] {
  const withCopies = logs.flatMap((log) => (takesWildcardGrants() ? [`${log}*`] : [log, `${log}_0`]));
  const selects = [...withCopies, ...OTHER_SYSTEM_TABLES].map((table) => `GRANT SELECT ON system.${table}`);
  return [...selects, "GRANT REMOTE ON *.*"];
}

export function userXml(name: string, password: string, profile: string, grants: string[]): string {
  return `<${name}>
      <password>${password}</password>
      <networks><ip>${LOOPBACK}</ip><ip>::1</ip></networks>
      <profile>${profile}</profile>
      <grants>
        ${grants.map((grant) => `<query>${grant}</query>`).join("\n        ")}
      </grants>
    </${name}>`;
}

export function usersXml(secrets: Secrets): string {
  // 23.8 has only the old analyzer, so on the lab's nearest server one user gets that.
  const asIn23 =
    labVersions().clickhouse === "24.8" ? "<allow_experimental_analyzer>0</allow_experimental_analyzer>" : "";
  const reader = (suffix: string, profile: string, logs = LOGS, more: string[] = []): string => {
    const grants = ["GRANT SELECT ON *.*", "REVOKE SELECT ON system.*", ...systemGrants(logs), ...more];
    return userXml(READER + suffix, secrets.reader, profile, grants);
  };
  const without = (denied: string): string[] => LOGS.filter((log) => log !== denied);
  const users = [
    // `clickhouse local` runs its start-up statements as default, without a password, so that account may do nothing else.
    userXml("default", "", "default", [isWholeServer() ? "GRANT USAGE ON *.*" : "GRANT SYSTEM LISTEN ON *.*"]),
    userXml(WRITER, secrets.writer, "default", ["GRANT ALL ON *.* WITH GRANT OPTION"]),
    reader("", "default"),
    reader("_readonly1", "readonly1"),
    reader("_readonly2", "readonly2"),
    reader("_cut_short1", "cut_short1"),
    reader("_cut_short2", "cut_short2"),
    reader("_constrained", "constrained"),
    reader("_shows_all", "default", LOGS, ["GRANT SHOW TABLES ON *.*"]),
    reader("_no_logs", "default", [], ["REVOKE ALL ON denied.*"]),
    reader("_no_part_log", "default", without("part_log")),
    reader("_no_async_log", "default", without("asynchronous_insert_log")),
  ];
  return `<clickhouse>
  <profiles>
    <default><log_queries>1</log_queries></default>
    <readonly1><log_queries>1</log_queries>${STOP_ON_CLOSE}<readonly>1</readonly></readonly1>
    <readonly2><log_queries>1</log_queries>${asIn23}<readonly>2</readonly></readonly2>
    <cut_short1>${CUT_SHORT}<readonly>1</readonly></cut_short1>
    <cut_short2>${CUT_SHORT}<readonly>2</readonly></cut_short2>
    <constrained>
      <max_execution_time>7</max_execution_time>
      <constraints>
        <readonly><const/></readonly>
        <max_execution_time><max>10</max></max_execution_time>
      </constraints>
    </constrained>
  </profiles>
  <users>
    ${users.join("\n    ")}
  </users>
</clickhouse>
`;
}
