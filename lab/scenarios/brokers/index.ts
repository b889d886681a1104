import type { AnyScenario } from "../../harness/scenario";

export const BROKER_SCENARIOS: readonly AnyScenario[] = [];
