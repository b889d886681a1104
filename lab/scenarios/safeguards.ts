import type { Scenario } from "../harness/scenario";

export const SAFEGUARD_SCENARIOS: readonly Scenario[] = [];
