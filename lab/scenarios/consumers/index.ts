import type { AnyScenario } from "../../harness/scenario";

export const CONSUMER_SCENARIOS: readonly AnyScenario[] = [];
