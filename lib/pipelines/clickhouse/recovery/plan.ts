import type { Case } from "@/lib/core/case";
import { bucketOf, countedIn, sampleOf, type Entry } from "@/lib/core/classification";
import { connectorHalted, positionIn } from "@/lib/core/consumer-position";
import { isDelayed } from "@/lib/core/delay";
import { code, countOf, offsetsPhrase, timePhrase, withReason } from "@/lib/core/phrases";
import { MOST_PLAN_RECORDS, planRanges, unsentRecords } from "@/lib/core/presentation";
import { needsReplay, sourceOf } from "@/lib/core/recovery";
import { recordsIn, type Segment } from "@/lib/core/segments";
import type { Assessed } from "@/lib/core/stage";
import { byPartition, distinct, greatest, groupBy, sumOf } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import type { Plan, PlanRecord, PlanWarning } from "@/lib/model/plan";
import { sizeOf, totalSize } from "@/lib/model/span";
import { listed, plural } from "@/lib/wording/count";
import { instantOf } from "@/lib/wording/time";
import { writtenAnyway } from "../dead-letters/rules";
import { suspectsAmong } from "../dead-letters/triage";
import { without } from "../partition-spans";
import { dropsFailedBatches } from "../writers/passed-over";
import { isHeldOnRoute } from "./hop-repairs";
import { stepsOf } from "./steps";

type Ongoing = Plan["ongoing"];

const RUN_LATER = "Run again on a window that ends now.";

/** The answer, with the readings that every answer rests on. */
function answering({ facts }: Case): (said: Ongoing["answer"], detail: string) => Ongoing {
  const evidence = evidenceOf(facts.laterFailures, facts.ledger, facts.commits);
  return (answer, detail) => ({ answer, detail, evidence });
}

function afterLoss(investigated: Case, missing: Segment[]): Ongoing {
  const { facts, segments, windows } = investigated;
  const answer = answering(investigated);
  const ledger = valueOf(facts.ledger);
  if (!ledger || ledger.offsetsRestarted || windows.some(({ partition }) => positionIn(partition, facts) === null))
    return answer("unknown", `The inserts after the window could not be followed. ${RUN_LATER}`);
  const consumedSince = windows.map(({ partition, end }) => ({
    partition,
    start: end,
    end: positionIn(partition, facts) ?? end,
  }));
  const unwritten = without(consumedSince, ledger.written);
  const failed = (valueOf(facts.laterFailures) ?? []).filter((attempt) => without([attempt], unwritten).length === 0);
  const lastFailureMs = greatest(failed.map((attempt) => attempt.startedMs));
  if (lastFailureMs !== null) {
    const batches = plural(distinct(failed.map((attempt) => attempt.token)).length, "more batch", "more batches");
    const last = timePhrase(investigated, lastFailureMs, true);
    return answer("yes", `At least ${batches} failed after the window, the last at ${last}. ${RUN_LATER}`);
  }
  const open = totalSize(unwritten);
  if (open > 0) {
    const offsets = plural(open, "offset");
    return answer("unknown", `The logs show no insert of ${offsets} consumed since the window. ${RUN_LATER}`);
  }
  // Other partitions say nothing here: their records may be from the same moment as the loss.
  const all = byPartition(segments);
  const later = [...byPartition(missing)].map(([partition, own]) => {
    const after = (all.get(partition) ?? []).filter((segment) => segment.start >= (own.at(-1)?.end ?? 0n));
    const consumed = consumedSince.filter((span) => span.partition === partition);
    return recordsIn(after.filter((segment) => segment.bucket === "present")) + totalSize(consumed);
  });
  if (later.includes(0)) {
    const detail = "Nothing has been written from the partition since its last loss, so there is nothing to go by.";
    return answer("unknown", detail);
  }
  const written = sumOf(later, (count) => count);
  const recurs = dropsFailedBatches(facts) ? " The connector would still drop the next batch that fails." : "";
  return answer("no", `Nothing has gone missing since, over at least ${plural(written, "later record")}.${recurs}`);
}

/** Is it still happening? "No" needs proof that later records were written. */
function ongoingOf(investigated: Case): Ongoing {
  const { facts, segments, accounting } = investigated;
  const answer = answering(investigated);
  if (isDelayed(investigated)) return answer("yes", "Records are still held up on the way to the table.");
  if (connectorHalted(facts)) return answer("yes", "The connector is not running, so no new record reaches the table.");
  const removed = withReason(investigated, "removed");
  if (removed.some(({ removal }) => removal?.kind === "ttl") && valueOf(facts.table)?.ttl) {
    return answer("yes", "The table still has the TTL that deletes these rows.");
  }
  const missing = segments.filter(({ bucket }) => bucket === "lost" || bucket === "deadLettered");
  const loss = missing.length > 0 ? afterLoss(investigated, missing) : null;
  if (loss && loss.answer !== "no") return loss;
  if (withReason(investigated, "misplaced").some(({ misplacement }) => misplacement?.kind === "zone")) {
    return answer("yes", "The table and the pipeline still reckon days in different zones.");
  }
  // The ledger after the window says that batches arrive. It does not say what upstream sent, or what is still there.
  const { neverProduced = 0, misplaced = 0, unknown = 0 } = accounting ?? {};
  if (
    neverProduced + misplaced + removed.length + withReason(investigated, "hop-lost").length > 0 ||
    investigated.lacksRows
  )
    return answer("unknown", `Only the window was checked for this. ${RUN_LATER}`);
  if (unknown > 0) return answer("unknown", "Part of the window is undecided.");
  return loss ?? answer("no", "No record of the window is missing.");
}

const warning = (applies: boolean, kind: PlanWarning["kind"], summary: string, detail: string): PlanWarning[] =>
  applies ? [{ kind, summary, detail }] : [];

/** Records that look missing from somewhere, and that a replay would write twice. The plan's commands leave them out. */
function doNotReplay(investigated: Case): PlanWarning[] {
  const { segments } = investigated;
  const inBucket = (bucket: Segment["bucket"]): Segment[] => segments.filter((segment) => segment.bucket === bucket);
  const about = (own: Segment[], which: string, why: string): PlanWarning[] =>
    warning(
      recordsIn(own) > 0,
      "duplicates",
      `Do not replay ${countOf(own)} ${which}`,
      `${why} See ${offsetsPhrase(own)}.`,
    );
  return [
    ...about(
      writtenAnyway(investigated),
      "in both the dead-letter topic and the table",
      "Sending the whole dead-letter topic back would write these rows a second time.",
    ),
    ...about(
      withReason(investigated, "late-commit", "no-quorum"),
      "whose insert only looks unfinished",
      "The part was written.",
    ),
    ...about(inBucket("misplaced"), "under another day or time", "The rows are in the table."),
    ...about(
      isDelayed(investigated) ? inBucket("pending") : [],
      "still on the way",
      "The rows arrive by themselves once the hold-up is cleared.",
    ),
    ...about(inBucket("unknown"), "that could not be decided", "The rows may be in the table. Settle that first."),
  ];
}

/** What can go wrong with the replay that the plan does propose. */
function replayHazards({ facts }: Case, replayed: Entry[]): PlanWarning[] {
  if (replayed.length === 0) return [];
  const some = (test: (entry: Entry) => unknown): boolean => replayed.some(test);
  const [table, rows] = [valueOf(facts.table), valueOf(facts.rows)?.byId];
  const ids = replayed.flatMap(({ record }) => record?.id ?? []);
  const repeated = [...groupBy(ids, (id) => id)].flatMap(([id, same]) =>
    same.length > 1 || rows?.get(id)?.length ? [id] : [],
  );
  return [
    ...warning(
      repeated.length > 0,
      "duplicates",
      `${plural(repeated.length, "id")} would have more than one row`,
      `Another record with the same id has a row, or is replayed too. If that is the same event, take it out of the file: ${listed(repeated.map(code), 10)}.`,
    ),
    ...warning(
      !valueOf(facts.replays)?.whole,
      "duplicates",
      "Only the end of the topic was searched for an earlier replay",
      "The step that sends them searches further, and sends nothing unless it can search it all.",
    ),
    ...warning(
      valueOf(facts.ledger)?.offsetsRestarted === true || some(({ decision }) => decision.reason === "old-token"),
      "deduplicated",
      "The replay may be deduplicated too",
      "The topic's offsets started again, and the table remembers tokens from before. A replayed batch that meets one is discarded. Set the table's deduplication window to 0 until the offsets have passed the old ones.",
    ),
    ...warning(
      some(({ decision }) => decision.reason === "removed") && table?.deduplicationWindow !== 0,
      "deduplicated",
      "Rewinding the group would restore nothing",
      "The table still knows the tokens of deleted rows and would discard the same batches. The commands here give the records new offsets, and so new tokens.",
    ),
    ...warning(
      true,
      "duplicates",
      "Every other consumer of the topic gets these records again",
      "They go back into the topic with new offsets and timestamps. Do not rewind the group instead: it would also repeat the records around them.",
    ),
    ...warning(
      valueOf(facts.topicSettings)?.compacted === true,
      "other",
      "Compaction can take a record away before it is saved",
      "Save them soon, and check the files against the plan's ids.",
    ),
  ];
}

const MOST_SUSPECTS = 200;

const sourceFor = (entry: Entry): PlanRecord["source"] =>
  sourceOf({ bucket: bucketOf(entry.decision), firstMs: sampleOf(entry)?.timestampMs ?? null });

function planRecordsOf(entries: Entry[]): PlanRecord[] {
  const records: PlanRecord[] = [];
  for (const entry of entries) {
    if (records.length >= MOST_PLAN_RECORDS) break;
    const [{ partition, start, record }, run] = [entry, countedIn(entry)];
    const [bucket, source] = [bucketOf(entry.decision), sourceFor(entry)];
    const skipped = run ? Number(start - run.ends[0].offset) - 1 : 0;
    const named = run?.named.slice(skipped, skipped + sizeOf(entry)) ?? [record ?? { id: null, eventMs: null }];
    for (const [index, { id, eventMs }] of named.entries()) {
      const offset = String(start + BigInt(index));
      const eventTime = eventMs === null ? undefined : instantOf(eventMs);
      const digest = run ? run.digests[skipped + index] : record?.digest;
      records.push({ id, partition, offset, eventTime, digest, bucket, source });
    }
  }
  return records;
}

/** What to do about the missing records. Null where none is missing and nothing invites a harmful replay. */
export function planOf(investigated: Case, stages: Assessed[]): Plan | null {
  const { entries, facts, accounting } = investigated;
  const missing = entries.filter(({ decision }) => needsReplay(bucketOf(decision)));
  const neverProduced = accounting?.neverProduced ?? 0;
  const cautions = doNotReplay(investigated);
  if (missing.length + neverProduced + cautions.length === 0) return null;

  const replayable = missing.filter((entry) => sourceFor(entry) !== "upstream");
  const total = sumOf(missing, sizeOf) + neverProduced;
  const records = [...planRecordsOf(replayable), ...unsentRecords(facts)].slice(0, MOST_PLAN_RECORDS);
  return {
    ongoing: ongoingOf(investigated),
    ranges: planRanges(investigated.segments, facts, { topic: facts.target.topic ?? "" }),
    records,
    recordsComplete: records.length === total,
    suspects: suspectsAmong(replayable, MOST_SUSPECTS),
    ...stepsOf(investigated, stages, replayable, total - totalSize(replayable)),
    ...(missing.length > 0 && !valueOf(facts.replays)?.whole && { mayMissReplay: true }),
    warnings: [
      ...cautions,
      ...replayHazards(
        investigated,
        replayable.filter((entry) => !isHeldOnRoute(investigated, entry)),
      ),
    ],
  };
}
