import type { Scenario } from "../harness/scenario";
import { compacted } from "./compacted";
import { connectDown, connectDownDrop } from "./connect-down";
import { denied } from "./denied";
import { filtered, filteredView } from "./filtered";
import { idle } from "./idle";
import { logRotated } from "./log-rotated";
import { loggingOff, loggingOffSampled, loggingOffSettings } from "./logging-off";
import { noTokens } from "./no-tokens";
import { nodeDown } from "./node-down";
import { replacing, replacingMerge } from "./replacing";
import { serverKilled, serverKilledRetried } from "./server-killed";
import { transactions, transactionsDefault, transactionsReadUncommitted } from "./transactions";
import { uncommitted } from "./uncommitted";

/** What looks like a loss and is none, and what hides the evidence. */
export const SAFEGUARD_SCENARIOS: readonly Scenario[] = [
  transactions,
  transactionsReadUncommitted,
  transactionsDefault,
  compacted,
  filtered,
  filteredView,
  replacing,
  replacingMerge,
  idle,
  uncommitted,
  nodeDown,
  loggingOff,
  loggingOffSampled,
  loggingOffSettings,
  serverKilled,
  serverKilledRetried,
  denied,
  connectDown,
  connectDownDrop,
  logRotated,
  noTokens,
];
