import type { AnyScenario } from "../../harness/scenario";

export const MIRROR_SCENARIOS: readonly AnyScenario[] = [];
