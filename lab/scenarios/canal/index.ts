import type { AnyScenario } from "../../harness/scenario";
import { canalHealthy } from "./healthy";
import { canalPartial } from "./partial";

export const CANAL_SCENARIOS: readonly AnyScenario[] = [canalPartial, canalHealthy];
