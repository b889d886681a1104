import { sumOf } from "@/lib/model/grouping";
import { partitionOf, type Edges } from "@/lib/model/scope";
import type { Window } from "@/lib/model/time";
import type { WatchSettings } from "@/lib/model/watch";
import { isResting, isUrgent, type OpenWindow, type WatchState } from "@/lib/model/watch-state";

const HOUR_MS = 3_600_000;

export interface Rules extends WatchSettings {
  maxRecords: number;
}

/** One check to make. `again` is the open window that it is of. */
export interface Task {
  window: Window;
  edges: Edges | null;
  again: OpenWindow | null;
}

/** It holds for the records that were searched for, and not for a window that has grown since. */
export const searchedMsOf = ({ window, again }: Task): number | undefined =>
  again?.window.to === window.to ? again.searchedMs : undefined;

const taskOf = (again: OpenWindow): Task => ({ window: again.window, edges: again.edges, again });
const iso = (ms: number): string => new Date(ms).toISOString();

/** A backlog is taken in pieces, so that none of them runs into a run's limits where ordinary windows do not. */
const longestWindowMs = ({ everyMs }: WatchSettings): number => Math.max(everyMs, HOUR_MS / 4);

/** Rounds that begin together share their queries. */
const ROUNDS_TOGETHER = 20;
const LONGEST_SPACING_MS = 12_000;

/**
 * Says whether another round may begin now. A server's rounds are all due as it starts, and each then keeps its place in
 * the interval. So they are spread over it, with a tenth to spare for catching up.
 */
export function pacerOf(watched: Pick<WatchSettings, "everyMs">[]): (nowMs: number) => boolean {
  const spacingMs = Math.min(
    LONGEST_SPACING_MS,
    (0.9 * ROUNDS_TOGETHER) / sumOf(watched, ({ everyMs }) => 1 / everyMs),
  );
  let begunMs: number[] = [];
  return (nowMs) => {
    begunMs = begunMs.filter((atMs) => Math.abs(nowMs - atMs) < spacingMs);
    return begunMs.length < ROUNDS_TOGETHER && begunMs.push(nowMs) > 0;
  };
}

export function firstState({ everyMs, settleMs }: WatchSettings, nowMs: number): WatchState {
  return {
    checkedUntil: iso(nowMs - settleMs - everyMs),
    lastCheckAt: null,
    beyond: null,
    open: [],
    reported: [],
    missingFound: 0,
    streak: null,
    newestTold: true,
    decidedAt: null,
    alert: null,
    pendingActions: [],
  };
}

/** The window after the last one, or null once the checks have caught up with the round's start. */
export function nextWindow(state: WatchState, settings: WatchSettings, roundMs: number): Task | null {
  const fromMs = Date.parse(state.checkedUntil);
  const latestMs = roundMs - settings.settleMs;
  if (latestMs <= fromMs) return null;
  // A round that starts a little late leaves no sliver behind.
  const longestMs = longestWindowMs(settings);
  const toMs = latestMs - fromMs < 1.5 * longestMs ? latestMs : fromMs + longestMs;
  // Where Kafka gave no offsets for the last window, only the time could say where this one starts, and one record from
  // a fast clock would put the same records in both. So that window grows instead.
  const unplaced = state.open.find((own) => own.unplaced && own.window.to === state.checkedUntil);
  if (unplaced) return { ...taskOf(unplaced), window: { from: unplaced.window.from, to: iso(toMs) } };
  const { beyond } = state;
  // What was in the log before the window ends belongs to it, whatever it is stamped with.
  const appended = beyond !== null && Date.parse(beyond.at) <= toMs;
  const edges = beyond && {
    ...beyond.edges,
    partitions: beyond.edges.partitions.map((edge) => (appended ? edge : { ...edge, next: null })),
  };
  return { window: { from: state.checkedUntil, to: iso(toMs) }, edges, again: null };
}

const longestWaiting = (a: OpenWindow, b: OpenWindow): number => a.checkedAt.localeCompare(b.checkedAt);

/**
 * The open windows, in three queues. A round works through each until one stays open, so however many there are, it
 * wastes at most three checks. Those that were opened last come first: they usually only wait for a commit.
 */
export function queuesOf({ open }: WatchState, { everyMs }: WatchSettings, roundMs: number): Task[][] {
  const earlier = open.filter((own) => Date.parse(own.checkedAt) < roundMs && !isResting(own));
  const urgent = earlier.filter(isUrgent);
  const newest = urgent.filter(({ checks }) => checks === 1).at(-1);
  const isDue = ({ openedAt, checkedAt }: OpenWindow): boolean => {
    const pauseMs = Math.min(HOUR_MS, (roundMs - Date.parse(openedAt)) / 10);
    return pauseMs <= everyMs || roundMs - Date.parse(checkedAt) >= pauseMs;
  };
  return [
    newest ? [newest] : [],
    urgent.filter((own) => own !== newest).sort(longestWaiting),
    earlier.filter((own) => !isUrgent(own) && isDue(own)).sort(longestWaiting),
  ].map((queue) => queue.map(taskOf));
}

function spanning(first: Edges | null, last: Edges | null): Edges | null {
  const base = first ?? last;
  if (!base) return null;
  const lasts = new Map(last?.topic === base.topic ? last.partitions.map((own) => [partitionOf(own), own]) : []);
  const spanned = base.partitions.map((own) => {
    const { next = null, of } = lasts.get(partitionOf(own)) ?? {};
    lasts.delete(partitionOf(own));
    return { ...own, ...(of?.isOpen && { of }), first: first && own.first, next };
  });
  return { ...base, partitions: [...spanned, ...[...lasts.values()].map((own) => ({ ...own, first: null }))] };
}

/** A window that was too much for one check. The halves keep its outer offsets, and meet where the time cuts the log. */
export function halvesOf(whole: OpenWindow): OpenWindow[] {
  const { window, edges, undecided } = whole;
  const [fromMs, toMs] = [Date.parse(window.from), Date.parse(window.to)];
  if (toMs - fromMs < 2) return [whole];
  const middle = new Date(Math.floor((fromMs + toMs) / 2)).toISOString();
  const half = { ...whole, split: true as const, records: Math.ceil(whole.records / 2) };
  return [
    { ...half, window: { from: window.from, to: middle }, edges: spanning(edges, null) },
    {
      ...half,
      window: { from: middle, to: window.to },
      edges: spanning(null, edges),
      // What is undecided is not known by half, and must count once. So must a repair.
      undecided: undecided && { pending: 0, unknown: 0 },
      repaired: undefined,
    },
  ];
}

/** An outage leaves a window for each round. Joined, they are caught up with in a few checks. */
export function withNeighboursJoined(state: WatchState, rules: Rules): WatchState {
  const joins = (own: OpenWindow): boolean =>
    isUrgent(own) &&
    own.checks > 1 &&
    !own.split &&
    !own.loss &&
    !own.repaired &&
    !own.reported.uncounted &&
    own.reported.neverProduced === 0;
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
      searchedMs: Math.min(last.searchedMs ?? 0, next.searchedMs ?? 0) || undefined,
      undecided: {
        pending: last.undecided.pending + next.undecided.pending,
        unknown: last.undecided.unknown + next.undecided.unknown,
      },
    };
  }
  return { ...state, open };
}
