import { collectBrokers } from "@/lib/kafka/brokers/collect";
import { withTable, type Collection } from "@/lib/kafka/collection";
import { collectGroup } from "@/lib/kafka/offsets/collect";
import { collectTopic } from "@/lib/kafka/topic/collect";
import type { Readings } from "@/lib/model/facts";
import { mapObserved, observed, type Observed } from "@/lib/model/observed";
import { idPartsOf } from "@/lib/model/pipeline";
import type { RunRequest, UpstreamClaim } from "@/lib/model/request";
import { collectAdapterLog } from "@/lib/pipelines/canal/adapter-log/collect";
import { collectIndex, searchInIndex } from "@/lib/pipelines/canal/collect";
import { collectLettersAndRows } from "@/lib/pipelines/clickhouse/dead-letters/collect-rows";
import { collectInserts } from "@/lib/pipelines/clickhouse/ledger/collect";
import { collectMemory, type Bearing } from "@/lib/pipelines/clickhouse/memory/collect";
import { collectReplays } from "@/lib/pipelines/clickhouse/recovery/collect-replays";
import { collectTable } from "@/lib/pipelines/clickhouse/table/collect-table";
import { checkIdentities } from "@/lib/pipelines/clickhouse/table/identity-check";
import { collectFilterSigns } from "@/lib/pipelines/clickhouse/writers/consumer/collect-filter-signs";
import { collectMirror } from "@/lib/pipelines/mirror/collect";
import { readUpstream } from "@/lib/upstream/client/source";
import { collectUpstreamIds } from "@/lib/upstream/collect";
import { searchInTable, searchInTopic } from "@/lib/upstream/collect-search";

export interface Step {
  activity: string;
  read: (collection: Collection) => Promise<Partial<Readings>>;
  /** Whether to work out again which stages are settled. After the records are in, that costs a whole diagnosis. */
  settles?: true;
}

type OnBearing = (bearing: Bearing | null) => void;

// The order is what makes a gap a loss. Whatever the group had committed is in the logs when they are read, and
// whatever the logs show is in the table, or the dead-letter topic, when those are.
const tableSteps = (request: RunRequest, onBearing: OnBearing): Step[] => [
  { activity: "Calling ClickHouse's nodes", read: (collection) => collectTable(withTable(collection)) },
  {
    activity: "Reading the insert logs",
    read: async (collection) => {
      const { pipeline, memory, onChecked } = request;
      const table = withTable(collection);
      const live = await collectInserts(table, onChecked !== undefined);
      if (!memory) return live;
      const read = { ...table, facts: { ...table.facts, ...live } };
      const { readings, bearing } = await collectMemory(read, pipeline, memory, onChecked !== undefined);
      onBearing(bearing);
      return { ...live, ...readings };
    },
    settles: true,
  },
  {
    activity: "Reading records and looking up their ids",
    read: (collection) => checkIdentities(withTable(collection)),
  },
  {
    activity: "Reading dead letters",
    read: (collection) => collectLettersAndRows(withTable(collection)),
  },
  {
    activity: "Looking for a replay",
    read: async (collection) => {
      const signs = collection.scope.connector === null ? { filterSigns: await collectFilterSigns(collection) } : {};
      const facts = { ...collection.facts, ...signs };
      return { ...signs, replays: await collectReplays({ ...collection, facts }, request.saved) };
    },
  },
];

function pipelineSteps(request: RunRequest, onBearing: OnBearing): Step[] {
  const { pipeline, adapterLog } = request;
  const { mirror, index, sink } = pipeline;
  const steps: Step[] = [{ activity: "Finding the window's offsets", read: collectTopic, settles: true }];
  if (sink || index) steps.push({ activity: "Sampling the group's offsets", read: collectGroup, settles: true });
  steps.push({
    activity: "Asking the brokers",
    read: (collection) => collectBrokers(collection, request),
    settles: true,
  });
  if (index) {
    steps.push({
      activity: "Reading rows and looking up their documents",
      read: (collection) => collectIndex(collection, index),
    });
  }
  if (adapterLog) {
    const read: Step["read"] = async (collection) => ({ adapterLog: await collectAdapterLog(collection, adapterLog) });
    steps.push({ activity: "Reading the adapter's log", read });
  }
  if (sink) steps.push(...tableSteps(request, onBearing));
  // After the table, so that the ids of records that have not crossed are spelled as its columns would spell them.
  if (mirror) {
    const read: Step["read"] = (collection) => collectMirror(collection, mirror, pipeline.kafka.connection);
    steps.push({ activity: "Comparing the two clusters", read });
  }
  return steps;
}

/** Upstream is asked first, so that whatever it lists has had the longest to reach Kafka. */
export function stepsFor(request: RunRequest, onBearing: OnBearing = () => undefined): Step[] {
  const { pipeline, window, upstream } = request;
  const source = upstream ? null : pipeline.upstream;
  let claim: Observed<UpstreamClaim> | null = upstream && observed(upstream, []);
  if (!claim && !source) return pipelineSteps(request, onBearing);
  const ask: Step["read"] = async ({ recorder }) => {
    if (source) claim = await readUpstream(source, idPartsOf(pipeline), window, recorder);
    return claim
      ? { upstreamCount: mapObserved(claim, (said) => (said.kind === "ids" ? said.ids.length : said.count)) }
      : {};
  };
  const searchIn = (collection: Collection) => {
    if (pipeline.index) return searchInIndex(collection, pipeline.index);
    return pipeline.sink ? searchInTable(withTable(collection)) : searchInTopic(collection);
  };
  const compare: Step["read"] = async (collection) =>
    claim?.ok && claim.value.kind === "ids"
      ? { upstreamIds: await collectUpstreamIds(collection, claim.value.ids, searchIn(collection)) }
      : {};
  return [
    { activity: "Asking upstream", read: ask },
    ...pipelineSteps(request, onBearing),
    { activity: "Comparing with upstream", read: compare },
  ];
}
