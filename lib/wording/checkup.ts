import type { Check, Checkup, Horizon } from "@/lib/model/checkup";
import { listed, plural } from "./count";
import { formatDuration, formatInstant } from "./time";

export const CHECK_LABELS: Record<Check["status"], string> = {
  ok: "OK",
  warning: "Warning",
  problem: "Problem",
  "not-tried": "Not tried",
};

export function summariseCheckup({ issues, pipelines }: Checkup): string {
  const checks = pipelines.flatMap((pipeline) => pipeline.checks);
  const withStatus = (status: Check["status"]): number => checks.filter((check) => check.status === status).length;
  const problems = issues.filter(({ severity }) => severity === "problem").length;
  const warnings = issues.length - problems;
  const found = [
    problems > 0 ? plural(problems, "problem") : "No problem",
    ...(warnings > 0 ? [`${problems > 0 ? "and" : "but"} ${plural(warnings, "warning")}`] : []),
  ];
  const untried = withStatus("not-tried") > 0 ? `, and ${withStatus("not-tried")} could not be tried` : "";
  return `${found.join(" ")}. ${withStatus("ok")} of ${plural(checks.length, "check")} passed${untried}.`;
}

export function seeIssues({ issues }: Pick<Check, "issues">): string {
  return issues.length === 0 ? "" : `See ${listed(issues.map((number) => `[${number}]`))}.`;
}

export function horizonTitle({ of, name }: Horizon): string {
  if (of === "query_log" || of === "part_log") return `${of} on ${name}`;
  return `${{ topic: "Topic", "dead-letters": "Dead letters in", mirror: "Mirrored topic", commits: "Commits of" }[of]} ${name}`;
}

/** "3 days, back to 22 Dec 01:00". Empty where there is no oldest entry. */
export function horizonReach({ since }: Horizon, checkedAt: string, zone: string): string {
  if (since === null) return "";
  const ms = Math.max(0, Date.parse(checkedAt) - Date.parse(since));
  return `${formatDuration(ms)}, back to ${formatInstant(since, zone)}`;
}
