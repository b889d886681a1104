import type { AnyScenario } from "../../harness/scenario";

export const CANAL_SCENARIOS: readonly AnyScenario[] = [];
