import { randomBytes } from "node:crypto";
import { pingKafka } from "../clients/kafka";
import { servicePath } from "../paths";
import { runJava, startJava, writeProperties } from "./java";
import { freePort, LOOPBACK } from "./ports";
import { waitUntilServing } from "./processes";

export const KAFKA_SERVICE = "kafka";

/** Formats and starts a one-broker KRaft cluster, and returns its address. */
export async function startKafka(service: string, signal?: AbortSignal): Promise<string> {
  const broker = `${LOOPBACK}:${await freePort()}`;
  const controller = `${LOOPBACK}:${await freePort()}`;
  // auto.create.topics.enable keeps its default, true, so that a reader which creates a topic by accident is caught.
  const properties = writeProperties(service, {
    "process.roles": "broker,controller",
    "node.id": 1,
    "log.dirs": servicePath(service, "data"),
    listeners: `PLAINTEXT://${broker},CONTROLLER://${controller}`,
    "advertised.listeners": `PLAINTEXT://${broker}`,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT",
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
    "num.network.threads": 2,
    "num.io.threads": 4,
  });
  const clusterId = randomBytes(16).toString("base64url");
  await runJava("kafka.tools.StorageTool", ["format", `--cluster-id=${clusterId}`, "--config", properties], signal);
  await startJava(service, "kafka.Kafka", properties);
  await waitUntilServing(service, () => pingKafka([broker]), signal);
  return broker;
}
