import { missingIn } from "@/lib/model/accounting";
import type { Comparison } from "@/lib/model/comparison";
import type { Run } from "@/lib/model/run";
import type { Finding, StageId } from "@/lib/model/stage";
import { formatCount } from "@/lib/wording/count";
import { table } from "../markdown";

/** One period of one pipeline. */
export interface Chapter {
  latest: Run;
  /** The same before any repair. */
  baseline: Run | null;
  comparison: Comparison | null;
}

/** The earlier run is told too where it found something, since after a repair only it shows what went wrong. */
export function runsOf({ latest, baseline }: Chapter): Run[] {
  return baseline && baseline.outcome !== "all-accounted-for" ? [baseline, latest] : [latest];
}

export function worstOf({ latest, baseline }: Chapter): Run {
  return baseline && missingIn(baseline.accounting) > missingIn(latest.accounting) ? baseline : latest;
}

export function findingsOf({ stages }: Run, ...effects: Finding["effect"][]): (Finding & { stage: StageId })[] {
  return effects.flatMap((effect) =>
    stages.flatMap(({ id, findings }) =>
      findings.filter((finding) => finding.effect === effect).map((finding) => ({ ...finding, stage: id })),
    ),
  );
}

const MOST_ROWS = 50;

export function shortTable(headings: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  const rest = rows.length > MOST_ROWS ? `\n\nThe run lists ${formatCount(rows.length - MOST_ROWS)} more.` : "";
  return table(headings, rows.slice(0, MOST_ROWS)) + rest;
}
