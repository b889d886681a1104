import type { Facts } from "@/lib/model/facts";
import type { Diagnosis } from "@/lib/model/run";
import type { Scope } from "@/lib/model/scope";
import { withUncrossed } from "@/lib/recovery/mirror-plan";
import { planOf } from "@/lib/recovery/plan";
import { chainFor } from "@/lib/stages/chain";
import { assess } from "@/lib/stages/stage";
import { buildCase } from "./case";
import type { Destination } from "./destination";
import { indexDestination } from "./index/destination";
import { journeysOf } from "./journeys";
import { mirrorDestination } from "./mirror/destination";
import { failoverOf } from "./mirror/failover";
import { coverageOf, offsetMapOf, rangesOf, timelineOf } from "./presentation";
import { triageOf } from "./triage";
import { outcomeOf, verdictOf } from "./verdict";

const DESTINATIONS: Record<NonNullable<Scope["destination"]>, Destination> = {
  table: { coverage: coverageOf, verdict: verdictOf, plan: planOf },
  index: indexDestination,
  mirror: mirrorDestination,
};

/** From what was read to what it means. Pure: the time of the run is one of the facts. */
export function diagnose(scope: Scope, facts: Facts): Diagnosis {
  const investigated = buildCase(scope, facts);
  const stages = chainFor(scope).map((stage) => assess(stage, investigated));
  const outcome = outcomeOf(investigated, stages);
  const destination = DESTINATIONS[scope.destination ?? "table"];
  return {
    outcome,
    verdict: destination.verdict(outcome, investigated, stages),
    accounting: investigated.accounting,
    ranges: rangesOf(investigated),
    recovery: investigated.recovery,
    coverage: destination.coverage(investigated),
    stages,
    offsetMap: offsetMapOf(investigated),
    timeline: timelineOf(investigated),
    journeys: journeysOf(investigated),
    triage: triageOf(investigated),
    plan: withUncrossed(destination.plan(investigated, stages), investigated, stages),
    ...(scope.mirror && { failover: failoverOf(investigated) }),
    ...(scope.destination === "index" && { unit: "row" }),
  };
}
