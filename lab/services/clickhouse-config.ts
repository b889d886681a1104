import { LOOPBACK } from "./ports";

export const CLUSTER = "default";
export const WRITER = "lab";
export const READER = "rowtrace";
export const SYSTEM_LOGS = ["query_log", "part_log", "query_views_log"] as const;
export const LOG_FLUSH_MS = 1000;

export interface NodePorts {
  http: number;
  tcp: number;
}

export interface Secrets {
  writer: string;
  reader: string;
  cluster: string;
}

const READABLE_SYSTEM_TABLES = [
  // The wildcard takes in the copies that an upgrade leaves behind, such as query_log_0.
  ...SYSTEM_LOGS.map((log) => `${log}*`),
  "parts",
  "mutations",
  "clusters",
  "replicas",
  "distribution_queue",
  "merge_tree_settings",
  "one",
];

// A profile under which a query that reaches its limit ends early with no error.
const CUT_SHORT =
  "<max_rows_to_group_by>100000</max_rows_to_group_by><group_by_overflow_mode>any</group_by_overflow_mode>";

const STOP_ON_CLOSE = "<cancel_http_readonly_queries_on_client_close>1</cancel_http_readonly_queries_on_client_close>";

const escapeXml = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/** Two shards, since nothing replicates. With the cluster secret, a hop to the other node keeps the caller's grants. */
export function serverXml(own: NodePorts, all: NodePorts[], usersFile: string, secrets: Secrets): string {
  const shards = all.map(({ tcp }) => `<shard><replica><host>${LOOPBACK}</host><port>${tcp}</port></replica></shard>`);
  const logs = SYSTEM_LOGS.map(
    (log) => `<${log}>
    <database>system</database>
    <table>${log}</table>
    <flush_interval_milliseconds>${LOG_FLUSH_MS}</flush_interval_milliseconds>
  </${log}>`,
  );
  return `<clickhouse>
  <listen_host>${LOOPBACK}</listen_host>
  <http_port>${own.http}</http_port>
  <tcp_port>${own.tcp}</tcp_port>
  <users_config>${escapeXml(usersFile)}</users_config>
  <access_control_improvements>
    <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
  </access_control_improvements>
  <remote_servers>
    <${CLUSTER}>
      <secret>${secrets.cluster}</secret>
      ${shards.join("\n      ")}
    </${CLUSTER}>
  </remote_servers>
  ${logs.join("\n  ")}
</clickhouse>
`;
}

function readerGrants(systemTables: string[]): string[] {
  return [
    "GRANT SELECT ON *.*",
    "REVOKE SELECT ON system.*",
    ...systemTables.map((table) => `GRANT SELECT ON system.${table}`),
    "GRANT REMOTE ON *.*",
  ];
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
  const withoutPartLog = READABLE_SYSTEM_TABLES.filter((table) => table !== "part_log*");
  const withoutLogs = READABLE_SYSTEM_TABLES.filter((table) => !table.endsWith("_log*"));
  const users = [
    // The engine runs its start-up statements as default, without a password, so that account may do nothing else.
    userXml("default", "", "default", ["GRANT SYSTEM LISTEN ON *.*"]),
    userXml(WRITER, secrets.writer, "default", ["GRANT ALL ON *.*"]),
    userXml(READER, secrets.reader, "default", readerGrants(READABLE_SYSTEM_TABLES)),
    userXml(`${READER}_readonly1`, secrets.reader, "readonly1", readerGrants(READABLE_SYSTEM_TABLES)),
    userXml(`${READER}_readonly2`, secrets.reader, "readonly2", readerGrants(READABLE_SYSTEM_TABLES)),
    userXml(`${READER}_cut_short1`, secrets.reader, "cut_short1", readerGrants(READABLE_SYSTEM_TABLES)),
    userXml(`${READER}_cut_short2`, secrets.reader, "cut_short2", readerGrants(READABLE_SYSTEM_TABLES)),
    userXml(`${READER}_no_logs`, secrets.reader, "default", [...readerGrants(withoutLogs), "REVOKE ALL ON denied.*"]),
    userXml(`${READER}_no_part_log`, secrets.reader, "default", readerGrants(withoutPartLog)),
  ];
  return `<clickhouse>
  <profiles>
    <default><log_queries>1</log_queries></default>
    <readonly1><log_queries>1</log_queries>${STOP_ON_CLOSE}<readonly>1</readonly></readonly1>
    <readonly2><log_queries>1</log_queries><readonly>2</readonly></readonly2>
    <cut_short1>${CUT_SHORT}<readonly>1</readonly></cut_short1>
    <cut_short2>${CUT_SHORT}<readonly>2</readonly></cut_short2>
  </profiles>
  <users>
    ${users.join("\n    ")}
  </users>
</clickhouse>
`;
}
