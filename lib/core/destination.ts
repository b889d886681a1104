import type { Outcome } from "@/lib/model/accounting";
import type { Plan } from "@/lib/model/plan";
import type { Coverage, Verdict } from "@/lib/model/run";
import type { Stage } from "@/lib/model/stage";
import type { Case } from "./case";

/** What is said differently for each place that a pipeline's records can be bound for. */
export interface Destination {
  coverage: (investigated: Case) => Coverage;
  verdict: (outcome: Outcome, investigated: Case, stages: Stage[]) => Verdict;
  plan: (investigated: Case, stages: Stage[]) => Plan | null;
}
