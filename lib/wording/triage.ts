import type { DeadLetterCause } from "@/lib/model/triage";
import { agree, formatCount } from "./count";

export const CAUSE_ORIGINS: Record<DeadLetterCause["takenFrom"], string> = {
  trace: "from the stack trace",
  query_log: "from the failed insert in query_log",
  none: "no cause was recorded",
};

export const PARTIAL_TRIAGE = "Only part of the dead-letter topic could be read, so there may be more.";

export function describeAlreadyInTable(count: number): string {
  const [is, them, rows] = [
    agree(count, "is", "are"),
    agree(count, "it", "them"),
    agree(count, "its row", "their rows"),
  ];
  return `${formatCount(count)} ${is} already in the table. Replaying ${them} would duplicate ${rows}.`;
}
