import type { AnyScenario } from "../../harness/scenario";
import { autoCommitLoss, manualCommitDuplicates } from "./crashes";
import { producerBufferLost } from "./producer-buffer-lost";

export const CLIENT_SCENARIOS: readonly AnyScenario[] = [producerBufferLost, autoCommitLoss, manualCommitDuplicates];
