import type { Case } from "@/lib/core/case";
import { connectorHalted, positionIn } from "@/lib/core/consumer-position";
import { isDelayed } from "@/lib/core/delay";
import { timePhrase, withReason } from "@/lib/core/phrases";
import { recordsIn, type Segment } from "@/lib/core/segments";
import { byPartition, distinct, greatest, sumOf } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import type { Plan } from "@/lib/model/plan";
import { totalSize } from "@/lib/model/span";
import { plural } from "@/lib/wording/count";
import { without } from "../partition-spans";
import { dropsFailedBatches } from "../writers/passed-over";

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
export function ongoingOf(investigated: Case): Ongoing {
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
  if (neverProduced + misplaced + removed.length > 0)
    return answer("unknown", `Only the window was checked for this. ${RUN_LATER}`);
  if (unknown > 0) return answer("unknown", "Part of the window is undecided.");
  return loss ?? answer("no", "No record of the window is missing.");
}
