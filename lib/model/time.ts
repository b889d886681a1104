import { z } from "zod";

/** A UTC instant in ISO 8601. */
export const instantSchema = z.iso.datetime();

/** `from` is included and `to` is not. */
export const windowSchema = z.object({ from: instantSchema, to: instantSchema });
export type Window = z.infer<typeof windowSchema>;

/** What a run asks. */
interface Asked {
  pipeline: string;
  window: Window;
  topics?: { topic: string }[];
}

const fromMs = ({ window }: Asked): number => Date.parse(window.from);
const toMs = ({ window }: Asked): number => Date.parse(window.to);

function hasTopicsOf({ pipeline, topics }: Asked, other: Asked): boolean {
  const own = new Set(topics?.map(({ topic }) => topic));
  return pipeline === other.pipeline && (!topics || (other.topics ?? []).every(({ topic }) => own.has(topic)));
}

export const covers = (a: Asked, b: Asked): boolean =>
  hasTopicsOf(a, b) && fromMs(a) <= fromMs(b) && toMs(a) >= toMs(b);
export const overlaps = (a: Asked, b: Asked): boolean =>
  a.pipeline === b.pipeline && fromMs(a) < toMs(b) && fromMs(b) < toMs(a);
export const touches = (a: Asked, b: Asked): boolean =>
  a.pipeline === b.pipeline && fromMs(a) <= toMs(b) && fromMs(b) <= toMs(a);

export function hullOf(runs: readonly [Asked, ...Asked[]]): Window {
  const first = runs.reduce((a, b) => (fromMs(b) < fromMs(a) ? b : a));
  const last = runs.reduce((a, b) => (toMs(b) > toMs(a) ? b : a));
  return { from: first.window.from, to: last.window.to };
}

/** Whether the windows of `runs` leave no part of the window of `asked` out. */
export function coverTogether(runs: readonly Asked[], asked: Asked): boolean {
  const inOrder = runs
    .filter((run) => hasTopicsOf(run, asked) && touches(run, asked))
    .sort((a, b) => fromMs(a) - fromMs(b));
  const reachedMs = inOrder.reduce((ms, run) => (fromMs(run) <= ms ? Math.max(ms, toMs(run)) : ms), fromMs(asked));
  return reachedMs >= toMs(asked);
}
