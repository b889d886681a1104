import type { AnyScenario } from "../../harness/scenario";
import { mirrorHealthy } from "./healthy";
import { mirrorNoCheckpoints } from "./no-checkpoints";
import { mirrorStopped } from "./stopped";

export const MIRROR_SCENARIOS: readonly AnyScenario[] = [mirrorStopped, mirrorHealthy, mirrorNoCheckpoints];
