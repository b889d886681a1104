import type { Check, GrantScript, Horizon, Issue } from "@/lib/model/checkup";
import { evidenceOf, type Gap, type Observed } from "@/lib/model/observed";

/** One line of a script to paste. */
export type Grant = Omit<GrantScript, "text"> & { line: string };

export interface Fault extends Pick<Issue, "severity" | "cause" | "fix"> {
  grants?: Grant[];
  /** Faults with the same key are one issue, whatever their words. */
  key?: string;
}

/** What is checked. */
export type Subject = Pick<Check, "id" | "system" | "title">;

export type Finding = Omit<Check, "issues"> & { faults: Fault[] };

/** What came of a check that could be made. */
export interface Judgement {
  detail?: string;
  faults?: Fault[];
  /** Set where there was nothing to judge by, to the reason. */
  untried?: string;
}

export const problem = (cause: string, fix: string): Fault => ({ severity: "problem", cause, fix });
export const warning = (cause: string, fix: string): Fault => ({ severity: "warning", cause, fix });
export const faultOf = ({ reason, remedy }: Pick<Gap, "reason" | "remedy">): Fault => problem(reason, remedy);

export function subjectsOf<Name extends string>(
  prefix: string,
  system: string,
  titles: Record<Name, string>,
): Record<Name, Subject> {
  const entries = Object.entries<string>(titles).map(([name, title]) => [
    name,
    { id: `${prefix}.${name}`, system, title },
  ]);
  return Object.fromEntries(entries) as Record<Name, Subject>;
}

/** What is found out about one pipeline. Every check starts as not tried, so one that is never reached cannot pass. */
export class Findings {
  readonly horizons: Horizon[] = [];
  readonly #checks = new Map<string, Finding>();

  get checks(): Finding[] {
    return [...this.#checks.values()];
  }

  /** Lists the checks, in this order. Those that have been made keep their result. */
  notTried(subjects: Subject[], why: string): void {
    for (const subject of subjects) {
      if ((this.#checks.get(subject.id)?.status ?? "not-tried") !== "not-tried") continue;
      this.#checks.set(subject.id, { ...subject, status: "not-tried", detail: why, faults: [], evidence: [] });
    }
  }

  judged(subject: Subject, { detail = "", faults = [], untried }: Judgement, ...reads: Observed<unknown>[]): void {
    const gravest = faults.some(({ severity }) => severity === "problem") ? "problem" : "warning";
    const status = faults.length > 0 ? gravest : untried === undefined ? "ok" : "not-tried";
    const evidence = evidenceOf(...reads);
    this.#checks.set(subject.id, { ...subject, status, detail: untried ?? detail, faults, evidence });
  }

  /** A read passes if it was answered. `explain` may know more of a failure than the source could. */
  read(subject: Subject, read: Observed<unknown>, explain: (gap: Gap) => Fault = faultOf): void {
    this.judged(subject, { faults: read.ok ? [] : [explain(read)] }, read);
  }
}
