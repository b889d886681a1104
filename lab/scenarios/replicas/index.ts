import type { Scenario } from "../../harness/scenario";
import { balancedDrop } from "./balanced";
import { replicaDead, replicaDeadDropped, replicaRetired, replicaRetiredArchived } from "./gone";
import { copiesBehindLag, replicaDeduplicates, replicaLagging } from "./lag";
import { quorumGivenUp, quorumTimeout, quorumTimeoutCopies, quorumTimeoutStill } from "./quorum";
import { deleteLagging, dropLagging, replaceLagging } from "./removal-lag";

export const REPLICA_SCENARIOS: readonly Scenario[] = [
  balancedDrop,
  replicaLagging,
  copiesBehindLag,
  replicaDeduplicates,
  dropLagging,
  deleteLagging,
  replaceLagging,
  quorumTimeout,
  quorumTimeoutStill,
  quorumTimeoutCopies,
  quorumGivenUp,
  replicaDead,
  replicaDeadDropped,
  replicaRetired,
  replicaRetiredArchived,
];
