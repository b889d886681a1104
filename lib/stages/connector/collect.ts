import type { Facts, Target } from "@/lib/model/facts";
import { gap, observed, valueOf } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import { ConnectSource } from "@/lib/sources/connect/source";
import type { Recorder } from "@/lib/sources/recorder";
import { destinationOf, readsTopic, settingsOf, topicOf } from "./settings";

type ConnectorFacts = Pick<Facts, "target"> & Partial<Pick<Facts, "connectorSettings" | "connectorStatus">>;

/** Reads the connector, and settles the names that the rest of the run works with. The config's own names win. */
export async function collectConnector(pipeline: Pipeline, recorder: Recorder): Promise<ConnectorFacts> {
  const { consumer, sink } = pipeline;
  const targetOf = (topic: string | null, found: Partial<Target>): Target => {
    const database = sink?.database ?? found.landing?.database;
    const table = sink?.table ?? found.landing?.table;
    return {
      topic,
      tokenTopic: found.tokenTopic ?? topic,
      group: consumer.group ?? found.group ?? null,
      dlq: consumer.dlq ?? found.dlq ?? null,
      table: database === undefined || table === undefined ? null : { database, table },
      landing: found.landing ?? null,
    };
  };
  if (!consumer.connect) return { target: targetOf(pipeline.kafka.topic, {}) };

  const { connection, connector } = consumer.connect;
  const source = new ConnectSource(connection, connector, recorder);
  const config = await source.config();
  // A worker that is down has already cost one time limit, and its status would only cost another.
  const connectorStatus = !config.ok && config.reason.includes("did not answer") ? config : await source.status();
  const topic = pipeline.kafka.topic ?? topicOf(valueOf(config) ?? {});
  const guessed = { target: targetOf(topic, { group: `connect-${connector}` }), connectorStatus };
  if (!config.ok) return { ...guessed, connectorSettings: config };
  if (topic === null || !readsTopic(config.value, topic)) {
    const reason =
      topic === null ? "The connector reads several topics." : `The connector does not read the topic \`${topic}\`.`;
    return { ...guessed, connectorSettings: gap(reason, "Set `kafka.topic` to one that it reads.", config.evidence) };
  }

  const settings = settingsOf(config.value, connector, topic);
  const { table: landing, tokenTopic } = destinationOf(config.value, topic);
  return {
    target: targetOf(topic, { group: settings.group, dlq: settings.dlq, landing, tokenTopic }),
    connectorSettings: observed(settings, config.evidence),
    connectorStatus,
  };
}
