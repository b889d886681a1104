import type { AnyScenario, Scenario } from "../harness/scenario";
import { adjacentDay } from "./adjacent-day";
import { ASYNC_SCENARIOS } from "./async-inserts";
import { BROKER_SCENARIOS } from "./brokers";
import { CANAL_SCENARIOS } from "./canal";
import { CLIENT_SCENARIOS } from "./clients";
import { deduplicatedRetry } from "./deduplicated-retry";
import { distributedCopies } from "./distributed-copies";
import { distributedShort } from "./distributed-short";
import { dlqBatch } from "./dlq-batch";
import { dlqNoHeaders } from "./dlq-no-headers";
import { duplicatesHideLoss } from "./duplicates-hide-loss";
import { epoch1970 } from "./epoch-1970";
import { healthy } from "./healthy";
import { lateCommit } from "./late-commit";
import { logsDeniedArchived } from "./logs-denied-archived";
import { logsExpired } from "./logs-expired";
import { logsOneHour, logsOneHourArchived } from "./logs-one-hour";
import { MIRROR_SCENARIOS } from "./mirror";
import { missingTable, missingTableSuppressed, missingTableStill } from "./missing-table";
import { partBroken, partLost } from "./part-lost";
import { poisonPill } from "./poison-pill";
import { redeliveryDuplicates, redeliveryDuplicatesWindow } from "./redelivery-duplicates";
import { removedLater } from "./removed-later";
import { REPLICA_SCENARIOS } from "./replicas";
import { retentionOvertook } from "./retention-overtook";
import { retryingForever } from "./retrying-forever";
import { rowsSkipped, rowsSkippedMidway } from "./rows-skipped";
import { SAFEGUARD_SCENARIOS } from "./safeguards";
import { silentDrop } from "./silent-drop";
import { stateContains, stateContainsNoDlq } from "./state-contains";
import { stateMismatch, stateMismatchDlq } from "./state-mismatch";
import { threeCauses } from "./three-causes";
import { topicRecreated } from "./topic-recreated";
import { GONE_WITHOUT_DELETE_SCENARIOS } from "./gone-without-delete";
import { ROUTE_SCENARIOS } from "./routes";
import { upstreamShort } from "./upstream-short";
import { viewSwallowed } from "./view-swallowed";

/** Those of a topic, a connector and a table on the lab's own servers. */
export const SCENARIOS: readonly Scenario[] = [
  healthy,
  poisonPill,
  dlqBatch,
  silentDrop,
  lateCommit,
  deduplicatedRetry,
  adjacentDay,
  logsExpired,
  upstreamShort,
  threeCauses,
  duplicatesHideLoss,
  redeliveryDuplicates,
  redeliveryDuplicatesWindow,
  retentionOvertook,
  retryingForever,
  stateMismatch,
  stateMismatchDlq,
  stateContains,
  stateContainsNoDlq,
  dlqNoHeaders,
  missingTable,
  missingTableSuppressed,
  missingTableStill,
  topicRecreated,
  rowsSkipped,
  rowsSkippedMidway,
  viewSwallowed,
  distributedShort,
  distributedCopies,
  removedLater,
  ...GONE_WITHOUT_DELETE_SCENARIOS,
  epoch1970,
  partLost,
  partBroken,
  logsOneHour,
  logsOneHourArchived,
  logsDeniedArchived,
  ...SAFEGUARD_SCENARIOS,
  ...REPLICA_SCENARIOS,
  ...ASYNC_SCENARIOS,
];

export const ALL_SCENARIOS: readonly AnyScenario[] = [
  ...SCENARIOS,
  ...ROUTE_SCENARIOS,
  ...CLIENT_SCENARIOS,
  ...BROKER_SCENARIOS,
  ...MIRROR_SCENARIOS,
  ...CANAL_SCENARIOS,
];

const DEPEND_ON_THE_VERSION = [
  ...["healthy", "poison-pill", "dlq-batch", "silent-drop", "late-commit", "adjacent-day", "retention-overtook"],
  ...["state-contains", "view-swallowed", "distributed-short", "removed-later", "replacing", "transactions"],
  ...["log-rotated", "logs-one-hour-archived", "part-broken", "ttl-modified", "distributed-copies"],
  ...["replica-lagging", "replica-retired", "quorum-timeout", "async-retried", "async-lost"],
  ...["short-revenue", "engine-skipped"],
];

/** For a quick score on another version: each kind of read at least once. */
export const MAIN_SCENARIOS: readonly AnyScenario[] = DEPEND_ON_THE_VERSION.map(findScenario);

export function findScenario(name: string): AnyScenario {
  const scenario = ALL_SCENARIOS.find((candidate) => candidate.name === name);
  if (scenario) return scenario;
  throw new Error(
    `There is no scenario "${name}". Choose from: ${ALL_SCENARIOS.map((known) => known.name).join(", ")}`,
  );
}
