import { timePhrase } from "@/lib/core/phrases";
import { recordsIn } from "@/lib/core/segments";
import type { Accounting, Outcome } from "@/lib/model/accounting";
import type { Coverage, Verdict } from "@/lib/model/run";
import type { Finding, Stage } from "@/lib/model/stage";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import type { MirrorCase } from "./classify/window";

export function mirrorCoverageOf({ segments }: MirrorCase): Coverage {
  const compared = recordsIn(segments.filter(({ method, firstMs }) => method !== "none" && firstMs !== null));
  const summary =
    compared === 0
      ? "No record was compared."
      : `${plural(compared, "record")} of the source ${agree(compared, "was", "were")} looked for on the target, by partition, timestamp and content.`;
  return { byLedger: 0, byIdentity: compared, sampled: false, summary };
}

function windowSentence(outcome: Outcome, accounting: Accounting | null): string {
  if (accounting === null) return "";
  const { total, present, pending, lost, unknown, neverProduced, duplicates } = accounting;
  if (total === 0) return outcome === "cannot-tell" ? "" : "The topic received no records in this window.";
  const others = Object.entries({
    "not copied yet": pending,
    "passed over by the mirror": lost,
    "never produced": neverProduced,
    undecided: unknown,
  }).flatMap(([words, count]) => (count > 0 ? [`${formatCount(count)} ${words}`] : []));
  if (duplicates > 0) others.push(plural(duplicates, "surplus copy", "surplus copies"));
  const rest = others.length > 0 ? `, with ${listed(others)}` : "";
  return `The target has ${formatCount(present)} of the window's ${plural(total, "record")}${rest}.`;
}

/** The verdict but for its headline, which is the failover's. */
export function mirrorDetailOf(outcome: Outcome, investigated: MirrorCase, stages: Stage[]): Omit<Verdict, "headline"> {
  const { accounting, recovery } = investigated;
  const suspects = stages.flatMap((stage) => stage.findings.map((finding) => ({ stage: stage.id, finding })));
  const own = suspects.filter(({ stage }) => stage === "mirror");
  const first = (list: typeof suspects, effect: Finding["effect"]) =>
    list.find(({ finding }) => finding.effect === effect);
  const blamed = first(suspects, "failing") ?? first(suspects, "unknown") ?? first(own, "warning");
  // The headline has already said what fails at the mirror.
  const told = blamed?.stage === "mirror" && blamed.finding.effect === "failing";
  const detail = [
    investigated.facts.mirrorTarget.ok ? windowSentence(outcome, accounting) : "",
    blamed && !told ? `${blamed.finding.summary}.` : "",
    recovery?.until
      ? `The source keeps the missing records until about ${timePhrase(investigated, recovery.until)}.`
      : "",
  ];
  return { detail: detail.filter(Boolean).join(" "), stage: blamed?.stage ?? null };
}
