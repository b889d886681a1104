import { causesOf } from "@/lib/incidents/plain-findings";
import { wrongIn } from "@/lib/model/accounting";
import type { Condition, ConditionChange } from "@/lib/model/alert";
import { sumOf } from "@/lib/model/grouping";
import type { Run } from "@/lib/model/run";
import type { Finding, StageId } from "@/lib/model/stage";
import { isUrgent, type OpenWindow, type PendingAction, type WatchState } from "@/lib/model/watch-state";
import { agree, listed, plural } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";
import type { Rules } from "./schedule";

const conditionOf = (stage: StageId): Condition => (stage === "kafka" || stage === "mirror" ? stage : "consumer");

// A group that stands still is a pause until it has lasted, and `undecidedAfter` says how long that is.
const speaksOfNow = ({ when, rule }: Finding): boolean => when === "now" && rule !== "offsets.stalled";

/** Whether each part of the pipeline is failing as of this run. A part that could not be read is left out. */
export function failingParts(run: Run): ConditionChange[] {
  return (["kafka", "mirror", "consumer"] as const).flatMap((condition): ConditionChange[] => {
    const stages = run.stages
      .filter(({ id }) => conditionOf(id) === condition)
      .map((stage) => ({ ...stage, findings: stage.findings.filter(speaksOfNow) }));
    const effects = stages.flatMap(({ findings }) => findings.map(({ effect }) => effect));
    if (effects.includes("failing")) {
      const summary = causesOf({ ...run, stages }).map(({ text }) => text);
      return [{ condition, holds: true, summary: summary.join(" ") }];
    }
    return effects.includes("unknown")
      ? []
      : [{ condition, holds: false, summary: "The latest check found it working." }];
  });
}

export const wrongRowsIn = (run: Run | null): number => wrongIn(run?.accounting ?? null);

/** `told` is how many wrong rows were reported of the window before, or null for a new window. */
export function wrongRows(run: Run, told: number | null): ConditionChange[] {
  const { misplaced = 0, duplicates = 0, altered = 0, present = 0 } = run.accounting ?? {};
  if (wrongRowsIn(run) > (told ?? 0)) {
    const faults = [
      duplicates > 0 && plural(duplicates, "duplicate row"),
      altered > 0 && `${plural(altered, "row")} with a wrong value`,
      misplaced > 0 && `${plural(misplaced, "row")} that ${agree(misplaced, "is", "are")} under the wrong day or time`,
    ];
    const summary = `A check found ${listed(faults.filter((fault) => fault !== false))}.`;
    return [{ condition: "wrong", holds: true, summary }];
  }
  const summary = "New rows are stored rightly again. Those from before stay as they are until someone mends them.";
  return told === null && present > 0 && run.outcome !== "cannot-tell"
    ? [{ condition: "wrong", holds: false, summary }]
    : [];
}

function summaryOf(urgent: OpenWindow[], waitedMs: number): string {
  const pending = sumOf(urgent, ({ undecided }) => undecided?.pending ?? 0);
  const unknown = sumOf(urgent, ({ undecided }) => undecided?.unknown ?? 0);
  const unread = urgent.some(({ undecided }) => undecided?.pending === 0 && undecided.unknown === 0);
  const parts = [
    unknown > 0 && `the evidence does not decide ${plural(unknown, "record")}`,
    pending > 0 && `${plural(pending, "record")} ${agree(pending, "has", "have")} not been written yet`,
    unread && "part of the pipeline could not be checked",
  ].filter((part) => part !== false);
  return `For ${formatDuration(waitedMs)}, Rowtrace has not been able to tell whether rows are missing: ${listed(parts)}.`;
}

type OpenAlert = NonNullable<WatchState["alert"]>;

export function excusing(alert: OpenAlert, windows: OpenWindow[]): OpenAlert {
  return {
    ...alert,
    excusedRecords: alert.excusedRecords + sumOf(windows, ({ undecided }) => undecided?.unknown ?? 0),
    excusedWindows: alert.excusedWindows + windows.length,
  };
}

function allClear({ excusedRecords, excusedWindows }: OpenAlert): string {
  if (excusedWindows === 0) return "Everything that was undecided has been decided.";
  const left = excusedRecords > 0 ? `${plural(excusedRecords, "record")} from before` : "Part of the time before";
  return `New records are decided again. ${left} ${agree(Math.max(1, excusedRecords), "is", "are")} still undecided, and may be missing.`;
}

/**
 * Raises the alert when a window has been undecided for too long, and ends it. A window that stays unknown while later
 * ones are decided is excused, or one undecodable record would hold the alert open and hide the next outage.
 */
export function withUndecidedAlert(state: WatchState, rules: Rules, nowMs: number, runId: string | null): WatchState {
  const isOverdue = (own: OpenWindow): boolean =>
    isUrgent(own) && nowMs - Date.parse(own.openedAt) >= rules.undecidedAfterMs;
  if (state.alert === null) {
    const oldest = state.open.find(isOverdue);
    // After a long stop, what was only in flight is overdue before it has been looked at again.
    const stillSo = state.open.some((own) => isUrgent(own) && own.checks > 1 && Date.parse(own.checkedAt) === nowMs);
    if (!oldest || !stillSo) return state;
    const key = new Date(nowMs).toISOString();
    const summary = summaryOf(state.open.filter(isUrgent), nowMs - Date.parse(oldest.openedAt));
    const action: PendingAction = { kind: "cannot-tell", key, since: oldest.openedAt, runId, summary };
    return {
      ...state,
      alert: { key, excusedRecords: 0, excusedWindows: 0 },
      pendingActions: [...state.pendingActions, action],
    };
  }

  // It must have been tried again at a time when the sources were seen to work, and with nothing else still to come.
  const { decidedAt, newestTold } = state;
  const excusable = state.open.filter(
    (own) =>
      isOverdue(own) &&
      own.undecided?.pending === 0 &&
      // A window that was not read whole may hold anything.
      own.undecided.unknown > 0 &&
      own.records <= rules.maxRecords &&
      newestTold &&
      decidedAt !== null &&
      own.openedAt < decidedAt &&
      Date.parse(own.checkedAt) === nowMs,
  );
  const open = state.open.map((own) => (excusable.includes(own) ? { ...own, excused: true } : own));
  const alert = excusing(state.alert, excusable);
  // Records in normal flight leave the newest window open on a healthy pipeline too.
  const stuck = open.some((own) => isUrgent(own) && (own.checks > 1 || isOverdue(own) || own.openedAt <= alert.key));
  if (stuck || !newestTold) return { ...state, open, alert };
  const action: PendingAction = { kind: "can-tell", key: alert.key, runId, summary: allClear(alert) };
  return { ...state, open, alert: null, pendingActions: [...state.pendingActions, action] };
}
