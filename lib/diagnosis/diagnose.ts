import type { Facts } from "@/lib/model/facts";
import type { Diagnosis } from "@/lib/model/run";
import type { Scope } from "@/lib/model/scope";
import { planOf } from "@/lib/recovery/plan";
import { chainFor } from "@/lib/stages/chain";
import { assess } from "@/lib/stages/stage";
import { buildCase } from "./case";
import { journeysOf } from "./journeys";
import { coverageOf, offsetMapOf, rangesOf, timelineOf } from "./presentation";
import { triageOf } from "./triage";
import { outcomeOf, verdictOf } from "./verdict";

/** From what was read to what it means. Pure: the time of the run is one of the facts. */
export function diagnose(scope: Scope, facts: Facts): Diagnosis {
  const investigated = buildCase(scope, facts);
  const stages = chainFor(scope).map((stage) => assess(stage, investigated));
  const outcome = outcomeOf(investigated);
  return {
    outcome,
    verdict: verdictOf(outcome, investigated, stages),
    accounting: investigated.accounting,
    ranges: rangesOf(investigated),
    recovery: investigated.recovery,
    coverage: coverageOf(investigated),
    stages,
    offsetMap: offsetMapOf(investigated),
    timeline: timelineOf(investigated),
    journeys: journeysOf(investigated),
    triage: triageOf(investigated),
    plan: planOf(investigated, stages),
  };
}
