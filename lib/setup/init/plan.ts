import type { ConnectApi } from "@/lib/model/connections";
import type { ListedConnector } from "@/lib/pipelines/clickhouse/writers/connect/client/api";
import {
  destinationOf,
  isClickHouseSink,
  namesOf,
  starredOutKeys,
  type ConnectorConfig,
} from "@/lib/pipelines/clickhouse/writers/connect/settings";
import { listed, plural } from "@/lib/wording/count";
import type { PipelineDraft } from "./render";
import { pipelineIds, topicsReadBy } from "./topics";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/;
const PLAIN_ADDRESS = /^[\w.:[\]-]{1,260}$/;

export type Planned = Pick<PipelineDraft, "id" | "connector" | "topic" | "table" | "group" | "dlq" | "guessed"> & {
  otherAddress: string | null;
};

interface Known {
  api: ConnectApi;
  clickhouseUrl: string;
  topics: string[];
  /** The connectors that were asked for by name. */
  named: string[];
}

function otherAddressOf(config: ConnectorConfig, clickhouseUrl: string): string | null {
  const url = new URL(clickhouseUrl);
  // 8443 is the connector's default.
  const [host, port] = [config.hostname?.trim().toLowerCase() ?? "", config.port?.trim() || "8443"];
  const sameHost = host === url.hostname || (LOOPBACK.test(host) && LOOPBACK.test(url.hostname));
  if (sameHost && port === (url.port || (url.protocol === "https:" ? "443" : "80"))) return null;
  // Anything else could be an address with credentials in it.
  return PLAIN_ADDRESS.test(host) && /^\d+$/.test(port)
    ? `${host}:${port}`
    : "an address that its config does not show";
}

function planConnector(
  { name, id, config, problem }: ListedConnector,
  known: Known,
): { planned: Omit<Planned, "id">[]; notes: string[] } {
  const leftOut = (why: string) => ({ planned: [], notes: [`${name} is left out: ${why}`] });
  if (!config) return leftOut(`its config could not be read. ${problem ?? ""}`);
  const starred = starredOutKeys(config);
  if (starred.length > 0) return leftOut(`its config came with stars in place of ${listed(starred)}.`);
  const names = namesOf(known.api, { name, id, config });
  const { topics, notes } = topicsReadBy(name, config, names.dlq, known.topics);
  const otherAddress = known.named.includes(name) ? null : otherAddressOf(config, known.clickhouseUrl);
  const planned = topics.map((topic) => ({
    connector: name,
    topic,
    table: destinationOf(config, topic).table,
    ...names,
    otherAddress,
  }));
  return { planned, notes };
}

/** A pipeline for each topic of each ClickHouse sink, from the connectors' configs alone. */
export function planPipelines(connectors: ListedConnector[], known: Known): { planned: Planned[]; notes: string[] } {
  const sinks = connectors.filter(({ name, config }) =>
    known.named.length > 0 ? known.named.includes(name) : config === null || isClickHouseSink(config),
  );
  const plans = sinks.map((connector) => planConnector(connector, known));
  const planned = plans.flatMap((plan) => plan.planned);
  const ids = pipelineIds(planned);
  const none = `Connect has ${plural(connectors.length, "connector")}, and no ClickHouse sink. Name one of another class with --connector, or see docs/clickhouse.md.`;
  return {
    planned: planned.map((pipeline, index) => ({ ...pipeline, id: ids[index] ?? "" })),
    notes: sinks.length === 0 ? [none] : plans.flatMap(({ notes }) => notes),
  };
}
