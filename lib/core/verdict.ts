import {
  BUCKET_LABELS,
  isMissing,
  MISSING_BUCKETS,
  missingIn,
  wrongIn,
  type Accounting,
  type Outcome,
} from "@/lib/model/accounting";
import { distinct, greatest } from "@/lib/model/grouping";
import type { Verdict } from "@/lib/model/run";
import { isHop, labelOf, type Stage } from "@/lib/model/stage";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import type { Case } from "./case";
import { lacksUnnamedRows } from "./classification";
import { connectorHalted } from "./consumer-position";
import { isDelayed } from "./delay";
import { timePhrase } from "./phrases";
import type { Reason } from "./reasons";
import type { Assessed } from "./stage";

const LONGEST_DETAIL = 320;
const LEFT_OUT = "hop.left-out";
export const STAGE_FAILING = "Nothing from this window is missing, but a stage is failing.";

/** What a stuck producer holds never reaches the topic, so only upstream can say that nothing is missing. */
const producerUnheard = ({ scope }: Case, stages: Assessed[]): boolean =>
  scope.upstream === null && stages.some(({ findings }) => findings.some(({ about }) => about.explains === "unsent"));

export function outcomeOf(investigated: Case, stages: Assessed[]): Outcome {
  const { accounting, incomplete, scope, facts } = investigated;
  if (accounting === null) return "cannot-tell";
  if (missingIn(accounting) > 0 || investigated.lacksRows || investigated.segments.some(lacksUnnamedRows))
    return "rows-missing";
  const upstreamUnheard =
    scope.upstream !== null && !(scope.upstream === "ids" ? facts.upstreamIds : facts.upstreamCount).ok;
  if (accounting.unknown > 0 || incomplete || upstreamUnheard || producerUnheard(investigated, stages))
    return "cannot-tell";
  if (isDelayed(investigated)) return "delayed";
  const consumerUnseen = accounting.pending > 0 && scope.connector !== null && !facts.connectorStatus.ok;
  if (!investigated.destinationSeen || consumerUnseen) return "cannot-tell";
  if (wrongIn(accounting) > 0) return "rows-wrong";
  return stages.some(({ status }) => status === "failing") ? "stage-failing" : "all-accounted-for";
}

function howLost(reason: Reason, count: number, consumer: string): string {
  const were = agree(count, "was", "were");
  if (reason === "expired-unread")
    return `${were} deleted by Kafka before the ${consumer} read ${agree(count, "it", "them")}`;
  const byClickHouse: Reason[] = ["rows-skipped", "view-failed", "no-part", "flush-failed", "old-token", "unparsed"];
  if (reason === "hop-lost") return `${were} lost on the way from one table to the next`;
  if (reason === "part-lost") return `${were} lost with a part of the table`;
  return `${were} ${byClickHouse.includes(reason) ? "discarded by ClickHouse" : `dropped by the ${consumer}`}`;
}

function missingHeadline({ segments, scope, recovery, lacksRows }: Case, accounting: Accounting): string {
  const count = missingIn(accounting);
  if (count === 0) return `Rows are missing from ${lacksRows ? "a rollup" : "a batch that was only partly written"}.`;
  const records = plural(count, "record");
  const kinds = MISSING_BUCKETS.filter((bucket) => accounting[bucket] > 0);
  if (kinds.length > 1) {
    return `${records} are missing: ${listed(kinds.map((bucket) => `${formatCount(accounting[bucket])} ${BUCKET_LABELS[bucket]}`))}.`;
  }
  if (kinds[0] === "neverProduced") return `${records} never reached Kafka.`;
  if (kinds[0] === "removed") {
    if (segments.every(({ bucket, reason }) => bucket !== "removed" || reason === "folded"))
      return `${records} ${agree(count, "was", "were")} written and folded into rows with other ids.`;
    const withPart = segments.every(({ bucket, removal }) => bucket !== "removed" || removal?.kind === "lost-part");
    return `${records} ${agree(count, "was", "were")} written and later ${withPart ? "lost with a part of" : "deleted from"} the table.`;
  }
  const letters = segments.some(({ reason }) => reason === "unparsed-kept")
    ? "a table of errors"
    : "the dead-letter topic";
  if (kinds[0] === "deadLettered") return `${records} went to ${letters} and can still be replayed.`;
  const consumer = scope.connector === null ? "consumer" : "connector";
  const ways = distinct(
    segments.filter(({ bucket }) => bucket === "lost").map(({ reason }) => howLost(reason, count, consumer)),
  );
  const what = `${records} ${ways.length === 1 ? (ways[0] ?? "") : "were lost"}`;
  // Replaying is not how those come back, where an earlier table still has their rows.
  if (segments.every(({ bucket, reason }) => bucket !== "lost" || reason === "hop-lost")) return `${what}.`;
  if (!recovery?.recoverable) return `${what} and cannot be replayed.`;
  return recovery.unrecoverable > 0
    ? `${what}, and ${formatCount(recovery.recoverable)} can still be replayed.`
    : `${what} and can still be replayed.`;
}

function headlineOf(outcome: Outcome, investigated: Case, stages: Assessed[]): string {
  const { accounting } = investigated;
  if (accounting === null) return "Rowtrace cannot tell, because the topic's offsets could not be read.";
  const { total, pending, misplaced, duplicates, altered = 0, unknown } = accounting;
  switch (outcome) {
    case "rows-missing":
      return missingHeadline(investigated, accounting);
    case "cannot-tell":
      if (producerUnheard(investigated, stages)) {
        return "Records have stopped reaching some partitions, and only upstream's count or ids can say how many are missing.";
      }
      if (unknown > 0)
        return `Rowtrace cannot tell what became of ${formatCount(unknown)} of ${plural(total, "record")}.`;
      return `Rowtrace cannot tell, because ${!investigated.destinationSeen ? "the table could not be read" : "part of the window could not be checked"}.`;
    case "delayed":
      return `${plural(pending, "record")} ${agree(pending, "is", "are")} held up ${connectorHalted(investigated.facts) ? `because the ${investigated.scope.connector === null ? "consumer" : "connector"} has stopped` : "on the way to the table"}, and none is lost.`;
    case "rows-wrong": {
      const isBehindView = stages.some(
        ({ id, findings }) => isHop(id) && findings.some(({ about }) => about.explains === "wrong-rows"),
      );
      const wrong = [
        misplaced > 0 && `${plural(misplaced, "row")} ${agree(misplaced, "is", "are")} under the wrong day or time`,
        altered > 0 && `${plural(altered, "row")} ${agree(altered, "has a wrong value", "have wrong values")}`,
        duplicates > 0 &&
          `${isBehindView ? "a table behind a view" : "the table"} has ${plural(duplicates, "duplicate row")}`,
      ];
      return `Nothing is lost, but ${listed(wrong.filter((part) => part !== false))}.`;
    }
    case "stage-failing":
      return STAGE_FAILING;
    case "all-accounted-for":
      if (total === 0) return "The topic received no records in this window.";
      return total === 1
        ? "The window's one record is accounted for."
        : `All ${formatCount(total)} records are accounted for.`;
  }
}

function recoveryDetail(investigated: Case): string[] {
  const { segments, recovery, accounting } = investigated;
  const at = (time: number | string): string => timePhrase(investigated, time);
  const lastMs = greatest(segments.filter(({ bucket }) => isMissing(bucket)).map(({ lastMs: ms }) => ms));
  const kept = recovery?.recoverable ?? 0;
  const them = accounting && kept < missingIn(accounting) ? `${formatCount(kept)} of them` : agree(kept, "it", "them");
  return [
    ...(lastMs === null ? [] : [`The last missing record is from ${at(lastMs)}.`]),
    ...(recovery?.until ? [`Kafka keeps ${them} until about ${at(recovery.until)}.`] : []),
  ];
}

/** The first finding of the chain that explains the outcome, or else the gravest. */
function culprit(outcome: Outcome, stages: Assessed[]): { stage: Stage; finding: Assessed["findings"][number] } | null {
  type Test = (finding: Assessed["findings"][number]) => boolean;
  const explains: Record<Outcome, Test> = {
    "rows-missing": ({ effect, when, about }) =>
      effect === "failing" && when === "window" && about.explains !== "wrong-rows" && about.explains !== "delay",
    "cannot-tell": ({ effect, about }) =>
      about.explains === "unsent" || (effect === "unknown" && about.explains !== "consequence"),
    delayed: ({ effect, about }) => effect !== "unknown" && about.explains === "delay",
    "rows-wrong": ({ about }) => about.explains === "wrong-rows",
    "stage-failing": ({ effect }) => effect === "failing",
    "all-accounted-for": ({ effect, when }) => effect === "warning" && when === "window",
  };
  const suspects = stages.flatMap((stage) =>
    stage.findings.filter(({ about }) => about.explains !== "setup").map((finding) => ({ stage, finding })),
  );
  const [graver, lesser] = outcome === "cannot-tell" ? ["unknown", "failing"] : ["failing", "warning"];
  const first =
    suspects.find(({ finding }) => explains[outcome](finding)) ??
    suspects.find(({ finding }) => finding.effect === graver) ??
    // Whoever misses rows in a window that is all accounted for is most likely missing these.
    suspects.find(({ finding }) => outcome === "all-accounted-for" && finding.rule === LEFT_OUT) ??
    suspects.find(({ finding }) => finding.effect === lesser);
  if (!first) return null;
  const { id, explains: what } = first.finding.about;
  return suspects.find(({ finding }) => finding.about.behind?.some((one) => one === id || one === what)) ?? first;
}

/** Where the headline already says what the finding's summary would, its detail stands alone. */
function explanation(outcome: Outcome, { summary, detail, about }: Assessed["findings"][number]): string {
  if (outcome === "all-accounted-for")
    return `Worth a look: ${summary.replace(/^(?!Kafka|ClickHouse)[A-Z]/, (first) => first.toLowerCase())}.`;
  if (detail.length > LONGEST_DETAIL) return `${summary}.`;
  return outcome === "rows-wrong" || about.isHeadline ? detail : `${summary}. ${detail}`;
}

export function verdictOf(outcome: Outcome, investigated: Case, stages: Assessed[]): Verdict {
  const blamed = culprit(outcome, stages);
  const { unknown = 0, pending = 0 } = investigated.accounting ?? {};
  const unseen = stages.filter((stage) => stage.status === "unknown").map((stage) => labelOf(stage).name);
  const atHops = stages
    .flatMap(({ id, findings }) => (isHop(id) ? findings : []))
    .flatMap(({ effect, summary }) => (effect === "failing" ? [`${summary}.`] : []));
  const detail = outcome === "rows-missing" ? [...atHops.slice(0, 3), ...recoveryDetail(investigated)] : [];
  if (outcome === "rows-missing" && unknown > 0) detail.push(`${plural(unknown, "record")} could not be decided.`);
  if (outcome === "all-accounted-for" && pending > 0)
    detail.push(`${formatCount(pending)} ${agree(pending, "is", "are")} in normal flight.`);
  // The headline goes on to name each view that leaves records out.
  const isTold = blamed?.finding.rule === LEFT_OUT || (outcome === "rows-missing" && detail.length > 0);
  if (blamed && !isTold) detail.push(explanation(outcome, blamed.finding));
  if (outcome === "all-accounted-for" && unseen.length > 0) {
    detail.push(`The ${listed(unseen)} ${agree(unseen.length, "stage", "stages")} could not be checked in full.`);
  }
  return {
    headline: headlineOf(outcome, investigated, stages),
    detail: detail.join(" "),
    stage: blamed?.stage.id ?? null,
  };
}
