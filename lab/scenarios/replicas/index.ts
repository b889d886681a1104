import type { Scenario } from "../../harness/scenario";
import { balancedDrop } from "./balanced";
import { replicaDead, replicaDeadDropped, replicaRetired, replicaRetiredArchived } from "./gone";
import { copiesBehindLag, replicaDeduplicates, replicaLagging } from "./lag";
import { quorumTimeout, quorumTimeoutStill } from "./quorum";

export const REPLICA_SCENARIOS: readonly Scenario[] = [
  balancedDrop,
  replicaLagging,
  copiesBehindLag,
  replicaDeduplicates,
  quorumTimeout,
  quorumTimeoutStill,
  replicaDead,
  replicaDeadDropped,
  replicaRetired,
  replicaRetiredArchived,
];
