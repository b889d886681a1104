import { RUN_STATUS_LABELS } from "@/components/verdict/badges";
import { BUCKET_LABELS, MISSING_BUCKETS, OUTCOME_LABELS, type Accounting, type Outcome } from "@/lib/model/accounting";
import type { RunSummary } from "@/lib/model/run-state";
import type { Window } from "@/lib/model/time";
import type { Check } from "@/lib/model/watch";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";

/** One cell of a history strip. */
export interface Mark {
  key: string;
  window: Window;
  runId: string | null;
  look: Outcome | "pending" | "repaired" | "running" | "no-result";
  words: string;
}

/** "1,200 records, 3 lost and 10 pending". */
export function describeCounts(accounting: Accounting | null): string {
  if (!accounting) return "The records could not be counted";
  const notable = ([...MISSING_BUCKETS, "unknown", "pending", "misplaced"] as const)
    .filter((bucket) => accounting[bucket] > 0)
    .map((bucket) => `${formatCount(accounting[bucket])} ${BUCKET_LABELS[bucket]}`);
  if (accounting.duplicates > 0) notable.push(plural(accounting.duplicates, "duplicate"));
  if (accounting.altered) notable.push(`${formatCount(accounting.altered)} altered`);
  return [plural(accounting.total, "record"), listed(notable)].filter(Boolean).join(", ");
}

/** A window whose records are still on their way is not green yet. */
export const isPending = ({ outcome, open }: Check): boolean => open && outcome === "all-accounted-for";

export function markOfCheck(check: Check): Mark {
  const { window, runId, outcome, accounting, open, repaired = 0 } = check;
  const sentences = [
    isPending(check) ? "Still arriving" : OUTCOME_LABELS[outcome],
    describeCounts(accounting),
    repaired > 0 &&
      `${plural(repaired, "record")} ${agree(repaired, "was missing and is", "were missing and are")} back`,
    open && "It will be checked again",
    runId === null && "Its run is no longer kept",
  ];
  const words = `${sentences.filter(Boolean).join(". ")}.`;
  const settled = repaired > 0 && outcome === "all-accounted-for" ? "repaired" : outcome;
  return { key: window.from, window, runId, look: isPending(check) ? "pending" : settled, words };
}

export function markOfRun({ id, window, status, result }: RunSummary): Mark {
  const run = { key: id, window, runId: id };
  if (result) {
    return {
      ...run,
      look: result.outcome,
      words: `${OUTCOME_LABELS[result.outcome]}. ${describeCounts(result.accounting)}.`,
    };
  }
  const words = status === "finished" ? "No result." : `${RUN_STATUS_LABELS[status]}.`;
  return { ...run, look: status === "running" ? "running" : "no-result", words };
}
