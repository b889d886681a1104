import { randomBytes } from "node:crypto";
import kafkajs, { type AclEntry, type Admin } from "kafkajs";
import { readCertificates, readSecureKafka } from "../endpoints";
import { waitFor } from "../wait";

const { AclOperationTypes: operations, AclResourceTypes: resources } = kafkajs;
const OPERATIONS = {
  Read: operations.READ,
  Write: operations.WRITE,
  Describe: operations.DESCRIBE,
  DescribeConfigs: operations.DESCRIBE_CONFIGS,
};
const RESOURCES = { topic: resources.TOPIC, group: resources.GROUP, cluster: resources.CLUSTER };

export interface Grant {
  operation: keyof typeof OPERATIONS;
  on: keyof typeof RESOURCES;
  name: string;
}

export interface KafkaUser {
  /** Such as User:reader-0a1b2c. */
  principal: string;
  /** The connection's keys, as rowtrace.yaml has them. */
  connection: { kind: "kafka"; brokers: string[] } & Record<string, unknown>;
}

/** What docs/kafka-security.md asks for. The topics are the pipeline's and its dead letters'. */
export function documentedGrants(topics: string[], groups: string[]): Grant[] {
  return [
    ...topics.flatMap((name): Grant[] => [
      { operation: "Read", on: "topic", name },
      { operation: "DescribeConfigs", on: "topic", name },
    ]),
    ...groups.map((name): Grant => ({ operation: "Describe", on: "group", name })),
    { operation: "Describe", on: "cluster", name: "kafka-cluster" },
  ];
}

/** Returns once the broker goes by them. */
export async function allow(admin: Admin, principal: string, grants: Grant[]): Promise<void> {
  const common = {
    principal,
    host: "*",
    permissionType: kafkajs.AclPermissionTypes.ALLOW,
    resourcePatternType: kafkajs.ResourcePatternTypes.LITERAL,
  };
  const acl = grants.map(({ operation, on, name }): AclEntry => ({
    ...common,
    operation: OPERATIONS[operation],
    resourceType: RESOURCES[on],
    resourceName: name,
  }));
  if (acl.length > 0) await admin.createAcls({ acl });
  await waitFor(`the ACLs of ${principal}`, async () => {
    const found = await Promise.all(acl.map((entry) => admin.describeAcls(entry)));
    return found.every((answer) => answer.resources.length > 0);
  });
}

/** A token that the SASL_SSL listener takes as User:`subject`. */
export function unsignedToken(subject: string, lifetimeMs = 3_600_000): string {
  const claims = { sub: subject, exp: (Date.now() + lifetimeMs) / 1000, jti: randomBytes(6).toString("hex") };
  return `${[{ alg: "none" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".")}.`;
}

/** A new user with these ACLs and no other. It signs in with a token, so the broker need not know it beforehand. */
export async function kafkaUser(admin: Admin, grants: Grant[]): Promise<KafkaUser> {
  const name = `reader-${randomBytes(3).toString("hex")}`;
  const principal = `User:${name}`;
  await allow(admin, principal, grants);
  const sasl = { mechanism: "oauthbearer", token: unsignedToken(name) };
  const tls = { ca: readCertificates().ca };
  return { principal, connection: { kind: "kafka", brokers: [readSecureKafka().saslSsl], tls, sasl } };
}

/** The user `rowtrace` over TLS and SCRAM. It has the documented ACLs, on every topic and group. */
export function scramConnection(): KafkaUser["connection"] {
  const { saslSsl, username, password } = readSecureKafka();
  const sasl = { mechanism: "scram-sha-512", username, password };
  return { kind: "kafka", brokers: [saslSsl], tls: { ca: readCertificates().ca }, sasl };
}
