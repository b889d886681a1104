import { missingIn } from "@/lib/model/accounting";
import type { Edges } from "@/lib/model/edges";
import type { Trail } from "@/lib/model/request";
import type { Run } from "@/lib/model/run";
import type { Check, WatchSettings } from "@/lib/model/watch";
import { isUrgent, type Errand, type OpenWindow, type WatchState } from "@/lib/model/watch-state";
import { newsIn } from "./losses";
import { longestWindowMs, type Task } from "./schedule";
import { excusing, withUndecidedAlert } from "./undecided";

/** Past this a window is no longer checked again, unless its records are still on their way. */
export const LONGEST_OPEN_MS: number = 7 * 86_400_000;

/** How a check ended, and what the store says of the incidents that it bears on. */
export interface Checked {
  task: Task;
  runId: string;
  /** Null where the run failed or was cancelled. */
  run: Run | null;
  seen: Trail["seen"];
  startedMs: number;
  nowMs: number;
  /** Whether every record of the window's loss is back. */
  repaired: boolean;
  /** Those of the window's incident and the last loss's that are unresolved and have room for a run. */
  joinable: string[];
  /** For an incident, should one be opened. */
  spareId: string;
}

export interface Rules extends WatchSettings {
  maxRecords: number;
}

function undecidedIn(run: Run | null): OpenWindow["undecided"] {
  const { pending = 0, unknown = 0 } = run?.accounting ?? {};
  const partly = !run || run.outcome === "cannot-tell" || run.offsetMap.some(({ problem }) => problem !== null);
  return partly || pending + unknown > 0 ? { pending, unknown } : null;
}

/** A partition that could not be read this time keeps what was known of it. */
function updated(asked: Edges | null, seen: Edges | undefined): Edges | null {
  if (!seen || asked?.topic !== seen.topic) return seen ?? asked;
  const read = new Set(seen.partitions.map(({ partition }) => partition));
  return { ...seen, partitions: [...seen.partitions, ...asked.partitions.filter((own) => !read.has(own.partition))] };
}

function spanning(first: Edges | null, last: Edges | null): Edges | null {
  const base = first ?? last;
  if (!base) return null;
  const ends = new Map(last?.topic === base.topic ? last.partitions.map((own) => [own.partition, own.next]) : []);
  return {
    ...base,
    partitions: base.partitions.map((own) => ({
      ...own,
      first: first && own.first,
      next: ends.get(own.partition) ?? null,
    })),
  };
}

/** An outage leaves a window for each round. Joined, they are caught up with in a few checks. */
export function withNeighboursJoined(state: WatchState, rules: Rules): WatchState {
  const joins = (own: OpenWindow): boolean =>
    isUrgent(own) && own.checks > 1 && !own.loss && !own.reported.uncounted && own.reported.neverProduced === 0;
  const open: OpenWindow[] = [];
  for (const next of state.open) {
    const last = open.at(-1);
    const fits =
      last?.window.to === next.window.from &&
      Date.parse(next.window.to) - Date.parse(last.window.from) <= longestWindowMs(rules) &&
      last.records + next.records <= rules.maxRecords;
    if (!last?.undecided || !next.undecided || !fits || !joins(last) || !joins(next)) {
      open.push(next);
      continue;
    }
    open[open.length - 1] = {
      ...last,
      window: { from: last.window.from, to: next.window.to },
      edges: spanning(last.edges, next.edges),
      records: last.records + next.records,
      undecided: {
        pending: last.undecided.pending + next.undecided.pending,
        unknown: last.undecided.unknown + next.undecided.unknown,
      },
    };
  }
  return { ...state, open };
}

function incidentFor({ streak }: WatchState, { task, joinable, spareId, nowMs }: Checked, rules: Rules): string {
  const goesOn = streak && (streak.windowsSince <= 1 || nowMs - Date.parse(streak.at) <= rules.groupWithinMs);
  const candidates = [task.again?.loss?.incidentId, goesOn ? streak.incidentId : undefined];
  return candidates.find((id) => id !== undefined && joinable.includes(id)) ?? spareId;
}

function movedOn(state: WatchState, { task, run, seen, nowMs }: Checked): WatchState {
  const at = new Date(nowMs).toISOString();
  const decided = undecidedIn(run) === null && (run?.accounting?.total ?? 0) > 0;
  const topicId = seen?.window.topicId ?? state.topicId;
  const after = { ...state, topicId, lastCheckAt: at, decidedAt: decided ? at : state.decidedAt };
  if (task.again) return after;
  return {
    ...after,
    checkedUntil: task.window.to,
    beyond: seen && { edges: seen.beyond, at },
    newestTold: run !== null && run.outcome !== "cannot-tell" && run.outcome !== "delayed",
    streak: state.streak && { ...state.streak, windowsSince: state.streak.windowsSince + 1 },
  };
}

/** The state after a check, and its line in the history. There is none where it only failed to see a repair. */
export function advance(
  before: WatchState,
  checked: Checked,
  rules: Rules,
): { state: WatchState; check: Check | null } {
  const { task, run, runId, seen, nowMs } = checked;
  const { again } = task;
  const at = new Date(nowMs).toISOString();
  let state = movedOn(before, checked);
  const errands: Errand[] = [];

  const edges = updated(task.edges, seen?.window);
  const news = run && newsIn(run, state.topicId ?? null, state.reported, again?.reported ?? null);
  let loss = again?.loss ?? null;
  if (news?.any) {
    const incidentId = incidentFor(state, checked, rules);
    errands.push({ kind: "loss", incidentId, runId });
    // A loss that cannot be counted cannot be seen to be repaired.
    loss = missingIn(run?.accounting ?? null) > 0 ? { incidentId, runId } : loss;
    state = {
      ...state,
      reported: news.ranges,
      missingFound: state.missingFound + news.records,
      streak: { incidentId, at, windowsSince: 0 },
    };
  } else if (loss && checked.repaired) {
    errands.push({ kind: "repair", incidentId: loss.incidentId, runId });
    loss = null;
  }

  const wasDecided = again?.undecided === null;
  const undecided = wasDecided ? null : undecidedIn(run);
  const own: OpenWindow = {
    window: task.window,
    edges,
    openedAt: again?.openedAt ?? at,
    checkedAt: at,
    checks: (again?.checks ?? 0) + 1,
    records: run?.accounting?.total ?? again?.records ?? 0,
    undecided,
    excused: again?.excused ?? false,
    loss,
    reported: news?.reported ?? again?.reported ?? { neverProduced: 0, uncounted: false },
  };
  const expired = nowMs - Date.parse(own.openedAt) > LONGEST_OPEN_MS && !undecided?.pending;
  const stays = (undecided !== null || loss !== null) && !expired;
  // Giving up on a window does not decide it, and the alert must not end as if it had.
  if (expired && isUrgent(own) && state.alert) state = { ...state, alert: excusing(state.alert, [own]) };
  const others = state.open.filter(({ window }) => window.from !== task.window.from);
  state = {
    ...state,
    open: (stays ? [...others, own] : others).sort((a, b) => a.window.from.localeCompare(b.window.from)),
    reported: state.reported.filter((range) => nowMs - Date.parse(range.at) <= 2 * LONGEST_OPEN_MS),
    errands: [...state.errands, ...errands],
  };

  // A check that could see less than the one which found a loss does not take that loss out of the history.
  const lesser = again?.loss && loss && run?.outcome !== "rows-missing";
  const check: Check = {
    window: task.window,
    checkedAt: at,
    durationMs: Math.max(0, nowMs - checked.startedMs),
    runId,
    outcome: run?.outcome ?? "cannot-tell",
    accounting: run?.accounting ?? null,
    open: stays && undecided !== null,
  };
  const linked = run?.outcome === "all-accounted-for" && state.alert === null ? null : runId;
  return { state: withUndecidedAlert(state, rules, nowMs, linked), check: lesser ? null : check };
}

/** People have closed these, so their windows need no more checks for a repair. */
export function withoutIncidents(state: WatchState, resolved: string[]): WatchState {
  const open = state.open
    .map((own) => (own.loss && resolved.includes(own.loss.incidentId) ? { ...own, loss: null } : own))
    .filter(({ loss, undecided }) => loss !== null || undecided !== null);
  return { ...state, open };
}
