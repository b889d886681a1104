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

/** A title says what ought to hold, so alone beside a risk it would read as the opposite of what was found. */
export const describeCheck = (title: string): string =>
  `Checked whether ${title.replace(/^(?!ClickHouse)./, (first) => first.toLowerCase())}`;
