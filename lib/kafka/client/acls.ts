import { X509Certificate } from "node:crypto";
import { SourceError } from "@/lib/core/evidence/source-error";
import type { KafkaConnection } from "@/lib/model/connections";
import { shellCommand } from "@/lib/wording/shell";
import { fieldsOf } from "../records/json";

/** Every permission that a read can need. Kafka takes Read or DescribeConfigs to be granted apart; Read brings Describe. */
export type Acl =
  | { on: "topic"; name: string; operation: "Describe" | "Read" | "DescribeConfigs" }
  | { on: "group"; name: string; operation: "Describe" }
  | { on: "cluster"; operation: "Describe" };

export const DESCRIBE_CLUSTER: Acl = { on: "cluster", operation: "Describe" };
export const readTopic = (name: string): Acl => ({ on: "topic", name, operation: "Read" });
export const describeTopic = (name: string): Acl => ({ on: "topic", name, operation: "Describe" });
export const describeConfigs = (name: string): Acl => ({ on: "topic", name, operation: "DescribeConfigs" });
export const describeGroup = (name: string): Acl => ({ on: "group", name, operation: "Describe" });

const UNKNOWN_PRINCIPAL = "User:NAME";

/** A read that the broker's authorizer refused. It holds for the whole topic, group or cluster. */
export class AclError extends SourceError {}

export const resourceOf = (acl: Acl): string => (acl.on === "cluster" ? "the cluster" : `${acl.on} ${acl.name}`);

/** Who the broker takes Rowtrace for, unless it has rules that map names. `token` is the one last signed in with. */
export function principalOf({ sasl, tls }: KafkaConnection, token: string | null = null): string {
  if (sasl?.mechanism === "oauthbearer") {
    const [, claims = ""] = (token ?? (sasl.source.from === "config" ? sasl.source.token : "")).split(".");
    const { sub } = fieldsOf(Buffer.from(claims, "base64url").toString());
    return typeof sub === "string" ? `User:${sub}` : UNKNOWN_PRINCIPAL;
  }
  if (sasl) return `User:${sasl.username}`;
  if (!tls?.client) return "User:ANONYMOUS";
  // Java writes a name's parts last to first.
  return `User:${new X509Certificate(tls.client.cert).subject.split("\n").reverse().join()}`;
}

/** The line that grants it, for someone who administers the cluster. */
function aclCommand(connection: KafkaConnection, acl: Acl, principal: string): string {
  const credentials = (connection.tls ?? connection.sasl) ? ["--command-config", "admin.properties"] : [];
  const resource = acl.on === "cluster" ? ["--cluster"] : [`--${acl.on}`, acl.name];
  const grant = ["--add", "--allow-principal", principal, "--operation", acl.operation, ...resource];
  // A backtick would end the code span that the line is shown in. The shell makes it again from its octal code.
  return shellCommand(
    "kafka-acls.sh",
    "--bootstrap-server",
    connection.brokers.join(),
    ...credentials,
    ...grant,
  ).replaceAll("`", String.raw`'"$(printf '\140')"'`);
}

function iamActions({ on, operation }: Acl): string[] {
  if (on === "cluster") return ["DescribeCluster"];
  if (on === "group") return ["DescribeGroup"];
  if (operation === "DescribeConfigs") return ["DescribeTopicDynamicConfiguration"];
  return operation === "Read" ? ["DescribeTopic", "ReadData"] : ["DescribeTopic"];
}

/** What to do about a missing permission. */
export function aclRemedy(connection: KafkaConnection, acl: Acl, principal = principalOf(connection)): string {
  const { sasl } = connection;
  if (sasl?.mechanism === "oauthbearer" && sasl.source.from === "aws") {
    const actions = iamActions(acl).map((action) => `\`kafka-cluster:${action}\``);
    return `Allow ${actions.join(" and ")} on ${resourceOf(acl)} in the IAM policy of Rowtrace's role or user.`;
  }
  const note = principal === UNKNOWN_PRINCIPAL ? " For NAME, put the user that the broker takes from the token." : "";
  return `Run \`${aclCommand(connection, acl, principal)}\`.${note}`;
}
