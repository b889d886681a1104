import { buildCase } from "@/lib/core/case";
import type { Destination } from "@/lib/core/destination";
import { coverageOf, offsetMapOf, rangesOf, timelineOf } from "@/lib/core/presentation";
import { assess } from "@/lib/core/stage";
import { outcomeOf, verdictOf } from "@/lib/core/verdict";
import type { Facts } from "@/lib/model/facts";
import type { Diagnosis } from "@/lib/model/run";
import type { Scope } from "@/lib/model/scope";
import { indexDestination } from "@/lib/pipelines/canal/verdict";
import { triageOf } from "@/lib/pipelines/clickhouse/dead-letters/triage";
import { planOf } from "@/lib/pipelines/clickhouse/recovery/plan";
import { failoverOf } from "@/lib/pipelines/mirror/failover";
import { withUncrossed } from "@/lib/pipelines/mirror/plan";
import { mirrorDestination } from "@/lib/pipelines/mirror/verdict";
import { journeysOf } from "@/lib/upstream/journeys";
import { chainFor } from "./chain";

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
