import { randomBytes } from "node:crypto";
import { kafkaClient, pingKafka } from "../clients/kafka";
import { allow, documentedGrants } from "../clients/kafka-users";
import { servicePath } from "../paths";
import { brokerClasspath, runJava, startJava, writeProperties } from "./java";
import type { Listener, Security } from "./kafka-security";
import { freePort, LOOPBACK } from "./ports";
import { waitUntilServing } from "./processes";

export const KAFKA_SERVICE = "kafka";

export async function formatStorage(
  clusterId: string,
  properties: string,
  more: string[] = [],
  signal?: AbortSignal,
): Promise<void> {
  const args = ["format", `--cluster-id=${clusterId}`, "--config", properties, ...more];
  await runJava("kafka.tools.StorageTool", args, signal, await brokerClasspath(signal));
}

export async function startBrokerProcess(service: string, properties: string): Promise<void> {
  await startJava(service, "kafka.Kafka", properties, await brokerClasspath());
}

/** Formats and starts a one-broker KRaft cluster, and returns its address. */
export async function startKafka(service: string, signal?: AbortSignal, security?: Security): Promise<string> {
  const broker = `${LOOPBACK}:${await freePort()}`;
  const controller = `${LOOPBACK}:${await freePort()}`;
  const listeners: Listener[] = [
    { name: "PLAINTEXT", protocol: "PLAINTEXT", address: broker },
    ...(security?.listeners ?? []),
  ];
  const all = [...listeners, { name: "CONTROLLER", protocol: "PLAINTEXT", address: controller }];
  // auto.create.topics.enable keeps its default, true, so that a reader which creates a topic by accident is caught.
  const properties = writeProperties(service, {
    "process.roles": "broker,controller",
    "node.id": 1,
    "log.dirs": servicePath(service, "data"),
    listeners: all.map(({ name, address }) => `${name}://${address}`).join(),
    "advertised.listeners": listeners
      .map(({ name, address, advertised = address }) => `${name}://${advertised}`)
      .join(),
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "listener.security.protocol.map": all.map(({ name, protocol }) => `${name}:${protocol}`).join(),
    "controller.quorum.voters": `1@${controller}`,
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "share.coordinator.state.topic.replication.factor": 1,
    "share.coordinator.state.topic.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "log.retention.check.interval.ms": 2000,
    "log.cleaner.backoff.ms": 2000,
    "log.cleaner.dedupe.buffer.size": 8 * 1024 * 1024,
    "log.index.size.max.bytes": 256 * 1024,
    // The only broker must not be fenced because a busy machine delayed its heartbeat.
    "broker.session.timeout.ms": 60_000,
    // An idle controller otherwise writes and syncs an empty record twice a second.
    "metadata.max.idle.interval.ms": 0,
    "num.network.threads": 2,
    "num.io.threads": 4,
    ...security?.properties,
  });
  await formatStorage(randomBytes(16).toString("base64url"), properties, security?.formatArguments, signal);
  await startBrokerProcess(service, properties);
  await waitUntilServing(service, () => pingKafka([broker]), signal);
  if (security) await admitReader(broker, security.endpoints.username);
  return broker;
}

/** Scenarios make their topics and groups later, so the ACLs are on all of them. */
async function admitReader(broker: string, username: string): Promise<void> {
  const admin = kafkaClient([broker]).admin();
  try {
    await admin.connect();
    for (const name of [username, `CN=${username}`]) await allow(admin, `User:${name}`, documentedGrants(["*"], ["*"]));
  } finally {
    await admin.disconnect();
  }
}
