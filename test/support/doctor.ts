import { expect } from "vitest";
import { parseConfig } from "@/lib/config/load";
import { checkupSchema, type Checkup } from "@/lib/model/checkup";
import { checkUp } from "@/lib/setup/verbs/doctor";

/** Runs doctor in this process on every pipeline of a config. */
export async function doctorOn(configText: string): Promise<Checkup> {
  const config = parseConfig(configText, "rowtrace.yaml", {});
  const store = () => Promise.resolve({ location: null, fault: null });
  const checkup = checkupSchema.parse(await checkUp({ config }, null, store, new AbortController().signal));
  for (const { checks, evidence } of checkup.pipelines) {
    expect(evidence.map(({ id }) => id)).toEqual(expect.arrayContaining(checks.flatMap((check) => check.evidence)));
    // Nothing passes without a call that was answered.
    const answered = new Set(evidence.filter(({ error }) => error === null).map(({ id }) => id));
    const unfounded = checks.filter((check) => check.status === "ok" && !check.evidence.some((id) => answered.has(id)));
    expect(unfounded).toEqual([]);
  }
  return checkup;
}

/** The status of each check of the first pipeline that did not pass. */
export function unpassed({ pipelines }: Checkup): Record<string, string> {
  const checks = pipelines[0]?.checks ?? [];
  return Object.fromEntries(checks.filter(({ status }) => status !== "ok").map(({ id, status }) => [id, status]));
}

/** The cause and the fix of each issue. */
export function issuesIn({ issues }: Checkup, severity: "problem" | "warning" = "problem"): string[] {
  return issues.filter((issue) => issue.severity === severity).map(({ cause, fix }) => `${cause} ${fix}`);
}

export const grantLines = ({ grants }: Checkup): string[] => grants.flatMap(({ text }) => text.split("\n"));
