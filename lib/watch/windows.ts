import type { Edges } from "@/lib/model/edges";
import { isUrgent, type OpenWindow, type WatchState } from "@/lib/model/watch-state";
import { longestWindowMs, type Rules } from "./schedule";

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
      // What is undecided is not known by half, and must count once.
      undecided: undecided && { pending: 0, unknown: 0 },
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
      undecided: {
        pending: last.undecided.pending + next.undecided.pending,
        unknown: last.undecided.unknown + next.undecided.unknown,
      },
    };
  }
  return { ...state, open };
}
