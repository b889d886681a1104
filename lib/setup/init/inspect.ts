import { InputError } from "@/lib/input/errors";
import { parseTimezone } from "@/lib/input/time";
import { readSample } from "@/lib/kafka/doctor/sample";
import { collectTopic } from "@/lib/kafka/topic/collect";
import { readingOf } from "@/lib/kafka/topic/describe-record";
import { dotted } from "@/lib/model/facts/table";
import { distinct } from "@/lib/model/grouping";
import { valueOf, type Gap } from "@/lib/model/observed";
import type { Pipeline } from "@/lib/model/pipeline";
import { clickhouseKind } from "@/lib/pipelines/clickhouse";
import { readRanges } from "@/lib/pipelines/clickhouse/client/ledger";
import type { TableCollection } from "@/lib/pipelines/clickhouse/client/session";
import { readKeyColumns, readPartitions } from "@/lib/pipelines/clickhouse/client/table";
import { ledgerSubject } from "@/lib/pipelines/clickhouse/ledger/collect";
import { collectTable } from "@/lib/pipelines/clickhouse/table/collect-table";
import { replicaPathsOf } from "@/lib/pipelines/clickhouse/table/replicas";
import { withSources } from "@/lib/pipelines/sources";
import { noProposal, Proposer, type Proposals } from "./propose";
import type { PipelineDraft } from "./render";

const SAMPLE = 1000;
const LOGS_SEARCHED_MS = 24 * 3_600_000;
const ASK_DOCTOR = "`rowtrace doctor` prints the access that is missing.";

export type Inspection = Pick<PipelineDraft, "timezone" | "identity" | "eventTime" | "leftOut" | "doubts" | "fills">;

const unproposed = (why: string): Proposals => ({
  identity: noProposal(`Not proposed: ${why}`),
  eventTime: noProposal("Not proposed, for the same reason."),
  timezone: null,
});

async function proposeFor(collection: TableCollection): Promise<Proposals> {
  const { facts, clickhouse } = collection;
  const denied = (what: string, { reason }: Gap): Proposals =>
    unproposed(`${what} could not be read. ${reason} ${ASK_DOCTOR}`);
  if (!facts.table.ok) return denied("the table", facts.table);
  const shape = facts.table.value;
  if (!shape.exists) return unproposed(`the table is not there, or this user may not see it. ${ASK_DOCTOR}`);
  if (valueOf(facts.layout)?.exists === false) return unproposed("the topic does not exist.");
  const sample = await readSample(collection, SAMPLE);
  if (!sample.ok) return denied("the topic", sample);
  if (sample.value.length === 0) return unproposed("the topic holds no record to try a field on.");

  facts.tablePartitions = await readPartitions(clickhouse, shape.storage, replicaPathsOf(facts));
  const sortingKey = valueOf(await readKeyColumns(clickhouse, shape.storage)) ?? [];
  const names = [shape.storage.table, facts.target.table?.table ?? "", facts.target.topic ?? ""];
  const proposals = await new Proposer(collection, shape, { ...shape, names, sortingKey }, sample.value).propose();
  const values = sample.value.map((record) => readingOf(collection, record).decoded("value"));
  const [first] = values;
  if (proposals.identity.holds || first?.ok !== false || values.some((value) => value?.ok)) return proposals;
  const { kind, reason, remedy } = first.problem;
  return unproposed(`${reason} ${kind === "no-registry" ? "Run `rowtrace init` again with --registry." : remedy}`);
}

/** A server has several names, so the address decides nothing. A staging server can have the same table, so nor does that. */
async function judgeAddress(
  collection: TableCollection,
  address: string,
  idsFound: boolean,
): Promise<Pick<Inspection, "leftOut" | "doubts">> {
  const { facts, clickhouse } = collection;
  const writes = `it writes to ${address}`;
  const force = "If that is this ClickHouse, run `rowtrace init` again and name the connector with --connector.";
  if (!valueOf(facts.table)?.exists) {
    return { leftOut: `${writes}, and this ClickHouse has no such table that this user may see. ${force}`, doubts: [] };
  }
  const subject = idsFound ? null : ledgerSubject(collection);
  const ranges =
    subject && valueOf(await readRanges(clickhouse, { ...subject, sinceMs: subject.untilMs - LOGS_SEARCHED_MS }));
  if (idsFound || (ranges && ranges.written.length + ranges.irregular.length > 0)) return { leftOut: null, doubts: [] };
  const hasWritten = [...(valueOf(facts.commits)?.[0]?.committed.values() ?? [])].some((offset) => offset > 0n);
  return hasWritten
    ? {
        leftOut: `${writes}, and neither its inserts nor its records' ids were found in this ClickHouse. ${force}`,
        doubts: [],
      }
    : {
        leftOut: null,
        doubts: [`The connector writes to ${address}. Check that this is the same ClickHouse: no insert shows it yet.`],
      };
}

function knownZone(zone: string | null | undefined): string {
  try {
    return parseTimezone(zone ?? "UTC");
  } catch (error) {
    if (error instanceof InputError) return "UTC";
    throw error;
  }
}

/** Samples one topic and its table. What cannot be read costs the proposals, and not the pipeline. */
export function inspect(pipeline: Pipeline, otherAddress: string | null, signal: AbortSignal): Promise<Inspection> {
  const nowMs = Date.now();
  const question = { fromMs: nowMs, toMs: nowMs, upstream: null };
  return withSources(clickhouseKind, pipeline, question, signal, async (collection) => {
    const { facts, kafka } = collection;
    Object.assign(facts, ...(await Promise.all([collectTopic(collection), collectTable(collection)])));
    const { group, topic } = facts.target;
    const partitions = valueOf(facts.bounds)?.partitions.map(({ partition }) => partition);
    if (group !== null && topic !== null && partitions)
      facts.commits = await kafka.group(group, topic).commits(partitions, () => true);

    const { timezone, ...proposals } = await proposeFor(collection);
    const address =
      otherAddress === null
        ? { leftOut: null, doubts: [] }
        : await judgeAddress(collection, otherAddress, proposals.identity.holds);
    const fills = distinct(valueOf(facts.route)?.hops.map(({ to }) => dotted(to)) ?? []);
    return { ...proposals, ...address, fills, timezone: knownZone(timezone ?? valueOf(facts.table)?.serverZone) };
  });
}
