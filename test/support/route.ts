import type { TestContext } from "vitest";
import { Route } from "@/lab/harness/route";
import type { Run } from "@/lib/model/run";
import type { Bench } from "./bench";
import { runOn, type RunOptions } from "./run";

export const NOW = Math.floor(Date.now() / 1000);
export const BY_DAY = "ENGINE = MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY id";
export const NO_IDENTITY = { identity: undefined, eventTime: undefined };

/** Records with the ids from `first` to `last`. */
export function sales(
  first: number,
  last: number,
  more: (id: number) => object = () => ({}),
): Record<string, unknown>[] {
  return Array.from({ length: last - first + 1 }, (_, at) => first + at).map((id) => ({
    id,
    ts: NOW,
    amount: 10 * id,
    ...more(id),
  }));
}

/** A route that lasts as long as the test. */
export async function routeFor(
  { onTestFinished }: TestContext,
  { lab }: Bench,
  table: string,
  ...statements: string[]
): Promise<Route> {
  const route = await Route.create(lab, "route", table, statements);
  onTestFinished(() => route.remove());
  return route;
}

/** `pipeline` is laid over a config that names the group, and an identity and a time. */
export async function runOnRoute(
  route: Route,
  pipeline: Record<string, unknown> = {},
  options: RunOptions = {},
): Promise<Run> {
  const { window } = route;
  await route.untilReplicated();
  for (const node of route.lab.nodes) await node.flushLogs();
  return runOn(
    { pipeline: route, window },
    { ...options, pipeline: { consumer: { group: route.names.group }, ...pipeline } },
  );
}
