import type { Scenario } from "../harness/scenario";
import { adjacentDay } from "./adjacent-day";
import { deduplicatedRetry } from "./deduplicated-retry";
import { dlqBatch } from "./dlq-batch";
import { healthy } from "./healthy";
import { lateCommit } from "./late-commit";
import { logsExpired } from "./logs-expired";
import { poisonPill } from "./poison-pill";
import { SAFEGUARD_SCENARIOS } from "./safeguards";
import { silentDrop } from "./silent-drop";

export const SCENARIOS: readonly Scenario[] = [
  healthy,
  poisonPill,
  dlqBatch,
  silentDrop,
  lateCommit,
  deduplicatedRetry,
  adjacentDay,
  logsExpired,
  ...SAFEGUARD_SCENARIOS,
];

export function findScenario(name: string): Scenario {
  const scenario = SCENARIOS.find((candidate) => candidate.name === name);
  if (scenario) return scenario;
  throw new Error(`There is no scenario "${name}". Choose from: ${SCENARIOS.map((known) => known.name).join(", ")}`);
}
