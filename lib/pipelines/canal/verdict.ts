import type { Case } from "@/lib/core/case";
import { timePhrase } from "@/lib/core/phrases";
import { recordsIn } from "@/lib/core/segments";
import type { Assessed } from "@/lib/core/stage";
import { STAGE_FAILING, verdictOf } from "@/lib/core/verdict";
import { missingIn, type Accounting, type Outcome } from "@/lib/model/accounting";
import { greatest } from "@/lib/model/grouping";
import type { Coverage, Verdict } from "@/lib/model/run";
import { agree, formatCount, plural } from "@/lib/wording/count";
import { lostIn, switchIsOn } from "./classify/window";

const leftDocumentsBehind = ({ segments }: Case): boolean =>
  segments.some(({ reason }) => reason === "document-kept" || reason === "document-orphaned");

function missingHeadline(investigated: Case, accounting: Accounting): string {
  const { lost, neverProduced, total } = accounting;
  const missing = missingIn(accounting);
  if (missing === neverProduced) return `${plural(missing, "row")} never reached Kafka.`;
  if (missing > lost) {
    return `${plural(missing, "row")} are missing: ${formatCount(lost)} lost and ${formatCount(neverProduced)} never produced.`;
  }
  const what = leftDocumentsBehind(investigated) ? `${agree(lost, "was", "were")} not applied to` : "never reached";
  return `${formatCount(lost)} of ${plural(total, "row")} ${what} the index.`;
}

function headlineOf(outcome: Outcome, investigated: Case, accounting: Accounting): string {
  const { total, pending, unknown } = accounting;
  if (outcome === "rows-missing") return missingHeadline(investigated, accounting);
  if (outcome === "cannot-tell") {
    return unknown > 0
      ? `Rowtrace cannot tell what became of ${formatCount(unknown)} of ${plural(total, "row")}.`
      : "Rowtrace cannot tell, because part of the window could not be checked.";
  }
  if (outcome === "delayed") {
    const why = switchIsOn(investigated) === false ? "because the adapter is switched off" : "on the way to the index";
    return `${plural(pending, "row")} ${agree(pending, "is", "are")} held up ${why}, and none is lost.`;
  }
  if (outcome === "stage-failing") return STAGE_FAILING;
  if (total === 0) return "The topic received no rows in this window.";
  return total === 1 ? "The window's one row is accounted for." : `All ${formatCount(total)} rows are accounted for.`;
}

function lossDetail(investigated: Case, { unknown }: Accounting): string {
  const lastMs = greatest(
    investigated.segments.filter(({ bucket }) => bucket === "lost").map((segment) => segment.lastMs),
  );
  return [
    lastMs !== null && `The last is from ${timePhrase(investigated, lastMs)}.`,
    "The adapter committed past them, so it will not try again. Its ETL can load them from the database.",
    leftDocumentsBehind(investigated) && "Documents whose rows are gone must be deleted separately.",
    unknown > 0 && `${plural(unknown, "row")} could not be decided.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function indexVerdictOf(outcome: Outcome, investigated: Case, stages: Assessed[]): Verdict {
  const { accounting } = investigated;
  const general = verdictOf(outcome, investigated, stages);
  if (accounting === null) return general;
  return {
    ...general,
    headline: headlineOf(outcome, investigated, accounting),
    ...(lostIn(investigated).length > 0 && { detail: lossDetail(investigated, accounting) }),
  };
}

export function indexCoverageOf({ segments }: Case): Coverage {
  const byIdentity = recordsIn(segments.filter(({ method }) => method === "identity"));
  const rest = recordsIn(segments) - byIdentity;
  const looked = `The ${agree(byIdentity, "document", "documents")} of ${plural(byIdentity, "row")} ${agree(byIdentity, "was", "were")} looked up in the index`;
  const none = rest === 0 ? "No row was checked." : "No row was decided by its document.";
  const others = rest > 0 ? `, and not ${agree(rest, "that of 1 other", `those of ${formatCount(rest)} others`)}` : "";
  return { byLedger: 0, byIdentity, sampled: false, summary: byIdentity > 0 ? `${looked}${others}.` : none };
}
