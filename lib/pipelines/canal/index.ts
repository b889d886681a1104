import { bucketOf } from "@/lib/core/classification";
import { outcomeOf } from "@/lib/core/verdict";
import type { Step } from "@/lib/kafka/collection";
import { examineKafka } from "@/lib/kafka/doctor/cluster";
import { delayIn, groupStanding, readBacklog, topicsNow } from "@/lib/kafka/offsets/backlog";
import { offsetsStage } from "@/lib/kafka/offsets/rules";
import { partOf, topicPart } from "@/lib/kafka/shared-reads";
import { kafkaStage } from "@/lib/kafka/topic/rules";
import { unread } from "@/lib/model/health";
import { gap } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import type { SearchIndex } from "@/lib/model/search-index";
import { openNamed, type PipelineKind } from "@/lib/pipelines/kind";
import { collectAdapterLog } from "./adapter-log/collect";
import { classifyRows, isRow } from "./classify/window";
import { IndexSource } from "./client/source";
import { collectIndex, searchInIndex } from "./collect";
import { obstacleIn } from "./collect-documents";
import { examineIndex } from "./doctor";
import { indexPlanOf } from "./plan";
import { indexStage } from "./rules";
import { adapterStage } from "./rules/adapter";
import { indexCoverageOf, indexVerdictOf } from "./verdict";

function indexOf({ index }: Pipeline): SearchIndex {
  if (!index) throw new Error("This pipeline has no index to read.");
  return index;
}

const STAGES = [kafkaStage, adapterStage, offsetsStage, indexStage];

/** canal's messages, which canal-adapter applies to an Elasticsearch or OpenSearch index. */
export const canalKind: PipelineKind = {
  scope: (pipeline) => ({ destination: "index", index: indexOf(pipeline).target }),
  open: openNamed,
  steps({ pipeline, adapterLog }) {
    const documents: Step = {
      activity: "Reading rows and looking up their documents",
      read: (collection) => collectIndex(collection, indexOf(pipeline)),
    };
    if (!adapterLog) return [documents];
    const read: Step["read"] = async (collection) => ({ adapterLog: await collectAdapterLog(collection, adapterLog) });
    return [documents, { activity: "Reading the adapter's log", read }];
  },
  async readDestination({ recorder }, pipeline) {
    const { connection, target } = indexOf(pipeline);
    return { index: await new IndexSource(connection, target.name, recorder).shape() };
  },
  idSearch: (collection, pipeline) => searchInIndex(collection, indexOf(pipeline)),

  classify: classifyRows,
  stages: () => STAGES,
  allStages: STAGES,
  present(investigated, stages) {
    const outcome = outcomeOf(investigated, stages);
    return {
      outcome,
      verdict: indexVerdictOf(outcome, investigated, stages),
      coverage: indexCoverageOf(investigated),
      triage: null,
      plan: indexPlanOf(investigated, stages),
      unit: "row",
    };
  },
  whereabouts: {
    last: "index",
    placeOf({ record, decision }, { scope }) {
      const bucket = bucketOf(decision);
      const found = record !== null && isRow(record) && record.change.document === "found";
      return {
        lastStage: bucket === "present" || bucket === "byDesign" ? "index" : bucket === "lost" ? "consumer" : "kafka",
        tablePartitions: found ? [scope.index?.name ?? ""] : [],
        rows: Number(found),
      };
    },
  },

  async pulse(pipeline, reads) {
    const [{ kafka, consumer }, { connection, target }] = [pipeline, indexOf(pipeline)];
    const topics = await topicsNow(pipeline, { names: [kafka.topic ?? ""] }, reads);
    const [backlog, shape] = await Promise.all([
      readBacklog(pipeline, topics, consumer.group, reads),
      new IndexSource(connection, target.name, reads.recorder).shape(),
    ]);
    const [{ writer, symptoms }, obstacle] = [groupStanding(backlog), obstacleIn(shape, target.name)];
    const adapter = partOf("writer", consumer.group ?? "", kafka.connection.brokers.join());
    return {
      symptoms: [
        ...symptoms,
        ...backlog.symptoms,
        ...delayIn(backlog, null),
        ...(obstacle ? [unread("The index", gap(obstacle.reason, obstacle.remedy))] : []),
      ],
      writer,
      lag: backlog.lag,
      lastRowMs: null,
      links: [
        [topicPart(kafka.topic ?? "", kafka.connection), adapter],
        [adapter, partOf("table", target.name, connection.url)],
      ],
      evidence: reads.recorder.cited([...backlog.evidence, ...shape.evidence]),
    };
  },

  examineTopic: examineKafka,
  examineDestination: (examination, topic) =>
    examineIndex(examination, indexOf(examination.pipeline), topic?.readable ?? false),
};
