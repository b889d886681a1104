import type { AnyScenario } from "../../harness/scenario";
import { diskFailed } from "./disk-failed";
import { leaderless } from "./leaderless";
import { uncleanElection } from "./unclean-election";
import { weakDurability } from "./weak-durability";

export const BROKER_SCENARIOS: readonly AnyScenario[] = [weakDurability, diskFailed, uncleanElection, leaderless];
