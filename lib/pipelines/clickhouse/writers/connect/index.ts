import type { Recorder } from "@/lib/core/evidence/recorder";
import type { Facts } from "@/lib/model/facts";
import { evidenceOf, gap, observed, valueOf, type Gap } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import { listed } from "@/lib/wording/count";
import { NO_DLQ, targetOf, type Writer } from "../writer";
import { ConnectClient, connectorCurlOf, readDefinition, readStatus } from "./client/source";
import { examineConnector } from "./doctor";
import { connectorStage } from "./rules";
import {
  destinationOf,
  namesOf,
  readsTopic,
  settingsOf,
  starredOutKeys,
  topicsOf,
  type ConnectorConfig,
} from "./settings";

type ConnectorFacts = Pick<Facts, "target"> & Partial<Pick<Facts, "connectorSettings" | "connectorStatus">>;

/** Reads the connector, and settles the names that the rest of the run works with. The config's own names win. */
async function collectConnector(pipeline: Pipeline, recorder: Recorder): Promise<ConnectorFacts> {
  const { consumer } = pipeline;
  if (!consumer.connect) throw new Error("This pipeline names no connector.");
  const { connection, connector } = consumer.connect;
  const client = new ConnectClient(connection, recorder);
  const read = await readDefinition(client, connector);
  // A worker that is down has already cost one time limit, and its status would only cost another.
  const status = !read.ok && read.reason.includes("did not answer") ? read : await readStatus(client, connector);
  // Where both fail, the first says more: a list can tell why a connector has no status.
  const connectorStatus = !read.ok && !status.ok ? { ...read, evidence: evidenceOf(read, status) } : status;
  const { id = null, config = null } = valueOf(read) ?? {};
  const { topic: only = null, subscription } = pipeline.kafka.subscription ? {} : topicsOf(config ?? {});
  const topic = pipeline.kafka.topic ?? only;
  const names = { ...namesOf(client.api, { name: connector, id, config }), subscription };
  const unread = (connectorSettings: Gap): ConnectorFacts => ({
    target: {
      ...targetOf(pipeline, topic, names, id),
      ...(consumer.dlq === null && names.dlq === null && { dlqUnknown: true }),
    },
    connectorSettings,
    connectorStatus,
  });
  if (!read.ok) return unread(read);
  const unfit = whyUnfit(read.value.config, topic);
  if (unfit || topic === null) return unread({ ...(unfit ?? SEVERAL_TOPICS), evidence: read.evidence });

  const { table: landing, tokenTopic } = destinationOf(read.value.config, topic);
  const settings = settingsOf(read.value.config, connector, topic);
  const dlq = names.guessed.includes("dlq") && consumer.dlq === NO_DLQ ? null : names.dlq;
  const guesses = {
    ...(names.guessed.length > 0 && { guessed: names.guessed }),
    ...(dlq !== null && settings.dlq === null && { dlqAssumed: true as const }),
  };
  return {
    target: targetOf(pipeline, topic, { ...names, landing, tokenTopic }, id),
    connectorSettings: observed({ ...settings, ...guesses, group: names.group ?? settings.group, dlq }, read.evidence),
    connectorStatus,
  };
}

const SEVERAL_TOPICS = gap("The connector reads several topics.", "Set `kafka.topic` to one that it reads.");

function whyUnfit(config: ConnectorConfig, topic: string | null): Gap | null {
  const starred = starredOutKeys(config).map((key) => `\`${key}\``);
  if (starred.length > 0) {
    return gap(
      `The connector's config came with stars in place of ${listed(starred)}.`,
      "Use credentials that may see those values, or name the topic, group, dead-letter topic and table in the pipeline.",
    );
  }
  if (topic === null || readsTopic(config, topic)) return null;
  return gap(`The connector does not read the topic \`${topic}\`.`, SEVERAL_TOPICS.remedy);
}

/** ClickHouse's sink connector on Kafka Connect. */
export const connectWriter: Writer = {
  name: "connect",
  scope: ({ consumer: { connect } }) => {
    if (!connect) return null;
    const connectorCurl = connectorCurlOf(connect.connection, connect.connector);
    return { connector: connect.connector, ...(connectorCurl && { connectorCurl }) };
  },
  discover: collectConnector,
  stage: connectorStage,
  examine: examineConnector,
};
