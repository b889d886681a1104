import { code } from "@/lib/core/phrases";
import type { Facts } from "@/lib/model/facts";
import type { HopCheck } from "@/lib/model/facts/route";
import { dotted, type TableShape } from "@/lib/model/facts/table";
import { observed, valueOf } from "@/lib/model/observed";
import { lifetimeMs } from "@/lib/model/ttl";
import { formatCount } from "@/lib/wording/count";
import type { RouteTable, Step } from "../client/definitions";
import { readRowsShown } from "../client/lookup";
import { readReplicas } from "../client/replicas";
import { readIsMutated } from "../client/route";
import type { TableCollection } from "../client/session";
import { readQueuedFiles, shapeOf } from "../client/table";
import { collectRemovals } from "../table/collect-removals";
import { sharersOf } from "../table/collect-rivals";

// What else can make a table hold fewer rows than it was given. It is asked only once a table does.

type Doubt = HopCheck["doubt"];

const RUN_AGAIN = "Run again in a minute.";

export const LAGGING: NonNullable<Doubt> = {
  reason: "A node did not answer, or a replica is behind, so it may have rows that the others lack.",
  remedy: "Run again when every replica has caught up.",
};

/** A named collection hides a Kafka table's topics. */
export const hasOtherTopics = (facts: Facts): boolean =>
  sharersOf(facts) !== null || valueOf(facts.route)?.kafkaTable?.topics === null;

/** Whether the window holds all that the topic ever had, so that no other record of it can have made a row. */
export function isWholeTopic({ facts }: TableCollection): boolean {
  const { partitions = [], unreadable } = valueOf(facts.bounds) ?? {};
  return (
    !hasOtherTopics(facts) &&
    unreadable?.length === 0 &&
    partitions.every((own) => own.windowStart === 0n && own.windowEnd === own.highWatermark)
  );
}

/** Rows that a Distributed table has yet to pass on, or has passed to nodes that were not read. */
export async function doubtOfSpread({ clickhouse }: TableCollection, step: Step): Promise<Doubt> {
  for (let on: Step | null = step; on; on = on.parent) {
    if (!on.spread) continue;
    const name = code(dotted(on.spread));
    if (on.spread.cluster !== clickhouse.cluster && !on.spread.cluster?.includes("{"))
      return {
        reason: `${name} spreads its rows over another cluster than the one that was read.`,
        remedy: "Set the connection's `cluster` to that one.",
      };
    const queued = await readQueuedFiles(clickhouse, on.spread);
    if (!queued.ok) return queued;
    if (queued.value > 0) return { reason: `${name} has rows queued for a shard.`, remedy: RUN_AGAIN };
  }
  return null;
}

/** A table of the route in the terms of `anchor`, the one in which the run looks for rows. */
export function shapeOnRoute({ clickhouse }: TableCollection, table: RouteTable, anchor: TableShape): TableShape {
  const columns = Object.fromEntries(table.columns.map(({ name, type }) => [name, type]));
  const defaults = Object.fromEntries(table.columns.flatMap(({ name, kind }) => (kind ? [[name, kind]] : [])));
  const rest = { distributed: null, fedByView: true, columns, defaults, server: { name: "", zone: anchor.serverZone } };
  return {
    ...shapeOf({ database: table.database, table: table.table }, table, rest),
    holders: anchor.holders,
    onlyHere: clickhouse.cluster === null || anchor.onlyHere,
  };
}

/** Rows that were taken out of the table since then, changed in it, or are hidden from this user. */
export async function doubtOfRemoval(collection: TableCollection, table: RouteTable, sinceMs: number): Promise<Doubt> {
  const { clickhouse, facts } = collection;
  const anchor = valueOf(facts.table);
  if (!anchor || !table.engine.endsWith("MergeTree")) return null;
  const name = code(dotted(table.readAs));
  const shape = shapeOnRoute(collection, table, anchor);
  const { storage } = shape;
  const meant = `Find out whether rows of ${name} were meant to go or to change.`;
  // A TTL that counts from a date starts up to a day early.
  if (shape.ttl !== null && facts.nowMs - sinceMs >= (lifetimeMs(shape.ttl) ?? 0) - 86_400_000)
    return { reason: `The TTL of ${name} may have deleted some of the rows.`, remedy: meant };
  const replicas = shape.engine.startsWith("Replicated") ? await readReplicas(clickhouse, storage) : facts.replicas;
  const own = { ...collection, facts: { ...facts, table: observed(shape, []), replicas } };
  const removals = await collectRemovals(own, shape, { sinceMs, untilMs: Date.now() });
  if (!removals.ok) return removals;
  const [removal] = removals.value;
  if (removal) return { reason: `Rows of ${name} were taken out or put in since, by ${removal.what}.`, remedy: meant };
  const mutated = await readIsMutated(clickhouse, storage, sinceMs);
  if (!mutated.ok || mutated.value)
    return mutated.ok ? { reason: `A mutation has changed ${name} since.`, remedy: meant } : mutated;
  // A view's own table can be read only through the view, which does not say what part a row is in.
  const shown =
    table.readAs.table === table.table ? await readRowsShown(clickhouse, shape) : observed({ shown: 0, held: 0 }, []);
  if (!shown.ok || shown.value.shown >= shown.value.held) return shown.ok ? null : shown;
  return {
    reason: `${name} shows Rowtrace's user fewer rows than it holds.`,
    remedy: "Give that user a row policy that shows every row.",
  };
}

/** Why reading the table would take more than the window's part of it. */
export function tooLarge({ scope }: TableCollection, table: RouteTable, isBounded: boolean): Doubt {
  if (isBounded || table.rows <= scope.limits.maxScannedRecords) return null;
  return {
    reason: `Its key has no time or number by which to narrow the ${formatCount(table.rows)} rows of ${code(dotted(table.readAs))}.`,
    remedy: "Raise `limits.maxScannedRecords` to have them all read.",
  };
}
