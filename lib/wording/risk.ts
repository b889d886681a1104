import { groupBy } from "@/lib/model/grouping";
import type { RiskCheck } from "@/lib/model/risk";
import { agree, formatCount, plural } from "./count";

export const RISK_LABELS: Record<RiskCheck["status"], string> = {
  high: "High risk",
  medium: "Medium risk",
  unknown: "Unknown",
  clear: "Clear",
};

/** It says "clear" only where every check ran. */
export function summariseReview(checks: readonly RiskCheck[]): string {
  const count = (...statuses: RiskCheck["status"][]): number =>
    checks.filter(({ status }) => statuses.includes(status)).length;
  const [risks, unknown] = [count("high", "medium"), count("unknown")];
  const unchecked = `${plural(unknown, "check")} could not be made`;
  if (risks > 0) return `${plural(risks, "risk")} found${unknown > 0 ? `, and ${unchecked}` : ""}.`;
  if (unknown > 0) return `Cannot tell: ${unchecked}.`;
  return `${agree(checks.length, "The one check is", `All ${formatCount(checks.length)} checks are`)} clear.`;
}

/** What is said once, and the checks that it holds for. */
export type ReviewItem = Pick<RiskCheck, "status" | "detail" | "fix" | "evidence"> & { checks: RiskCheck[] };

/** All that is not clear. Checks that one outage kept from being made are one item. */
export function openItems(checks: readonly RiskCheck[]): ReviewItem[] {
  const open = checks.filter(({ status }) => status !== "clear");
  const alike = groupBy(open, ({ rule, status, detail, fix }) =>
    status === "unknown" ? JSON.stringify([detail, fix]) : rule,
  );
  return [...alike.values()].flatMap((own) => {
    const evidence = [...new Set(own.flatMap((check) => check.evidence))];
    return own.slice(0, 1).map(({ status, detail, fix }) => ({ status, detail, fix, evidence, checks: own }));
  });
}

/** A title says what ought to hold, so alone beside a risk it would read as the opposite of what was found. */
const describeCheck = (title: string): string =>
  `Checked whether ${title.replace(/^(?!ClickHouse)./, (first) => first.toLowerCase())}`;

export function describeItem({ checks }: ReviewItem): string {
  const [first, second] = checks;
  return first && !second ? describeCheck(first.title) : `${plural(checks.length, "check")} could not be made`;
}
