import type { Scenario } from "../../harness/scenario";
import { ensureStandby } from "../../services/mirror";

export const NEEDS_STANDBY: Scenario["needs"] = { name: "mirror", ensure: ensureStandby };
