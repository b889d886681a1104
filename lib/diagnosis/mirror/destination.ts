import { planOf } from "@/lib/recovery/plan";
import type { Destination } from "../destination";
import { coverageOf } from "../presentation";
import { verdictOf } from "../verdict";

export const mirrorDestination: Destination = { coverage: coverageOf, verdict: verdictOf, plan: planOf };
