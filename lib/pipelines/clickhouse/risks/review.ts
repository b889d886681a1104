import type { Collection } from "@/lib/kafka/collection";
import { collectTopic } from "@/lib/kafka/topic/collect";
import type { Facts } from "@/lib/model/facts";
import { greatest, groupBy } from "@/lib/model/grouping";
import { evidenceOf, gap, mapObserved, NOT_READ, observed, valueOf, type Observed } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import { riskCheckSchema, type RiskReview } from "@/lib/model/risk";
import { withEachTopic, type OfTopic } from "@/lib/pipelines/each-topic";
import { clickhouseKind } from "..";
import { code } from "@/lib/core/phrases";
import { dotted } from "@/lib/model/facts/table";
import { listed } from "@/lib/wording/count";
import { readKafkaEngines } from "../client/kafka-consumers";
import { readLogSpans } from "../client/log-coverage";
import { readLogLifetime } from "../client/log-tables";
import type { TableCollection } from "../client/session";
import { readDeduplicationWindow } from "../client/table";
import { doubtAboutUse, noSuchTopic } from "../dead-letters/guessed-topic";
import { logsOfHolders } from "../ledger/coverage-gaps";
import { takesErrors } from "../route/trace";
import { collectTable } from "../table/collect-table";
import { consumes, kafkaTableOf } from "../writers/kafka-engine/settings";
import type { Setup } from "./risk";
import { judgeRisks } from "./rules";

type StorageSetup = Pick<Setup, "table" | "logs" | "logLifetimeMs" | "deduplicationWindow" | "route">;

async function readStorage(collection: TableCollection): Promise<StorageSetup> {
  const { clickhouse } = collection;
  const { nodes, table, route = NOT_READ } = await collectTable(collection);
  if (!table.ok || !table.value.exists) {
    const missing = table.ok
      ? gap("The table was not found.", "Check `sink.table` and the grants.", table.evidence)
      : table;
    return { table: missing, logs: missing, logLifetimeMs: missing, deduplicationWindow: missing, route };
  }
  const { deduplicationWindow: own, replicated } = table.value;
  const [logs, logLifetimeMs, deduplicationWindow] = await Promise.all([
    readLogSpans(clickhouse, nodes),
    readLogLifetime(clickhouse),
    own === null ? readDeduplicationWindow(clickhouse, replicated) : observed(own, []),
  ]);
  return { table, logs, logLifetimeMs, deduplicationWindow, route };
}

async function readOutlivesLogs({ topic }: Collection, facts: Facts): Promise<Observed<boolean>> {
  if (!facts.bounds.ok) return facts.bounds;
  if (!facts.logs.ok) return facts.logs;
  const sinceMs = greatest(logsOfHolders(facts).map((log) => log.queryLogSinceMs ?? facts.nowMs)) ?? facts.nowMs;
  const atHorizon = (await topic?.bounds(sinceMs, sinceMs, "Offsets at the logs' horizon")) ?? facts.bounds;
  return mapObserved(atHorizon, ({ partitions }) =>
    partitions.some(({ logStart, windowStart }) => windowStart > logStart),
  );
}

/** `consumer.dlq` says where to look for dead letters. It does not make the connector write any, so it is checked too. */
async function readDlqDoubt({ facts, kafka }: Collection): Promise<Setup["dlqDoubt"]> {
  const [settings, { dlq }] = [valueOf(facts.connectorSettings), facts.target];
  if (dlq === null || !settings?.guessed?.includes("dlq")) return observed(null, []);
  const reader = kafka.topic(dlq);
  const layout = await reader.layout("Dead-letter partitions");
  if (!layout.ok) return observed(layout, layout.evidence);
  if (!layout.value.exists) return observed(noSuchTopic(dlq), layout.evidence);
  if (!settings.dlqAssumed) return observed(null, layout.evidence);
  const bounds = await reader.bounds(facts.nowMs, facts.nowMs, "Dead-letter offsets");
  return observed(doubtAboutUse(dlq, bounds), evidenceOf(layout, bounds));
}

async function readRivals({ clickhouse }: TableCollection, { route, target }: Facts): Promise<Setup["rivals"]> {
  const own = valueOf(route)?.kafkaTable;
  if (!own) return observed([], []);
  return mapObserved(await readKafkaEngines(clickhouse), (engines) =>
    engines
      .map(kafkaTableOf)
      .filter((other) => other.group !== null && consumes(other, target.topic ?? "", target.group ?? ""))
      .flatMap(({ name }) => (dotted(name) === dotted(own.name) ? [] : [name])),
  );
}

type Judged = Pick<RiskReview, "checks" | "evidence">;

/** Each check as the first topic that fares worst has it, with the others that fare as badly. */
function gravestOf(topics: OfTopic<Judged>[]): Judged {
  const { options } = riskCheckSchema.shape.status;
  const all = topics
    .flatMap(({ topic, result }) => result.checks.map((check) => ({ topic, check })))
    .sort((a, b) => options.indexOf(a.check.status) - options.indexOf(b.check.status));
  const checks = [...groupBy(all, ({ check }) => check.rule).values()].flatMap((own) =>
    own.slice(0, 1).map(({ check }) => {
      const alike = own.filter((other) => other.check.status === check.status).map(({ topic }) => code(topic));
      return check.status === "clear"
        ? check
        : { ...check, detail: `${check.detail} This is so for ${listed(alike, 5)}.` };
    }),
  );
  const cited = new Set(checks.flatMap(({ evidence }) => evidence));
  return { checks, evidence: topics.flatMap(({ result }) => result.evidence).filter(({ id }) => cited.has(id)) };
}

/** Judges how a pipeline is set up now. It reads no record, and only cancelling rejects. */
export async function reviewRisks(pipeline: Pipeline, signal: AbortSignal): Promise<RiskReview> {
  const nowMs = Date.now();
  const question = { fromMs: nowMs, toMs: nowMs, upstream: null };
  const judged = await withEachTopic(clickhouseKind, pipeline, question, signal, async (collection) => {
    const { scope } = collection;
    const [topic, storage] = await Promise.all([collectTopic(collection), readStorage(collection)]);
    const facts = { ...collection.facts, ...topic, ...storage };
    if (scope.connector === null) {
      facts.connectorSettings = gap(
        "The pipeline names no connector, so its config cannot be seen.",
        "Name it in `consumer.connector`.",
      );
    }
    const [outlivesLogs, dlqDoubt] = await Promise.all([readOutlivesLogs(collection, facts), readDlqDoubt(collection)]);
    const [rivals, keepsErrors] = [await readRivals(collection, facts), collection.clickhouse.steps.some(takesErrors)];
    const checks = judgeRisks({ ...facts, scope, outlivesLogs, dlqDoubt, rivals, keepsErrors });
    return { checks, evidence: collection.recorder.evidence };
  });
  const found = "only" in judged ? judged.only : gravestOf(judged.topics);
  return { schemaVersion: 1, pipeline: pipeline.id, reviewedAt: new Date(nowMs).toISOString(), ...found };
}
