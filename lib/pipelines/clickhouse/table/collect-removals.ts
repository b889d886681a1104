import type { Facts } from "@/lib/model/facts";
import type { Removal, TableShape } from "@/lib/model/facts/table";
import { evidenceOf, observed, valueOf, type Observed } from "@/lib/model/observed";
import { readDetachedParts, readEmptiedParts } from "../client/lost-parts";
import { readRemovals } from "../client/removals";
import type { TableCollection } from "../client/session";
import type { Period } from "../client/system-logs";
import { replicaPathsOf, shardsIn, unappliedChanges } from "./replicas";

/** A plain table detaches a broken part as its server starts. A replica does so at any time, and then wants it back. */
function mayHaveDetached(facts: Facts, table: TableShape, { sinceMs }: Period): boolean {
  if (!table.engine.startsWith("Replicated")) {
    return (valueOf(facts.nodes)?.answered ?? []).some(({ startedMs = Infinity }) => startedMs >= sinceMs);
  }
  return !facts.replicas.ok || shardsIn(facts).some((replicas) => replicas.every(({ behind }) => behind));
}

/** Everything that took rows out of the table in the period: on purpose, or with a part that was lost. */
export async function collectRemovals(
  { facts, clickhouse, recorder }: Pick<TableCollection, "facts" | "clickhouse" | "recorder">,
  table: TableShape,
  period: Period,
): Promise<Observed<Removal[]>> {
  const behind = unappliedChanges(facts);
  if (behind) return behind;
  const none = observed<Removal[]>([], []);
  const everLostOne = (valueOf(facts.replicas) ?? []).some(({ lostParts = 0 }) => lostParts > 0);
  const [detached, emptied] = await Promise.all([
    readDetachedParts(clickhouse, table.storage, replicaPathsOf(facts), period),
    everLostOne ? readEmptiedParts(clickhouse, table.storage, period) : none,
  ]);
  const lost = [emptied, detached].flatMap((read) => valueOf(read) ?? []);
  const removals = await readRemovals(clickhouse, table, period, lost);
  const needless = !detached.ok && detached.reason.includes("ACCESS_DENIED") && !mayHaveDetached(facts, table, period);
  if (needless) recorder.forget(detached);
  const reads = [removals, emptied, needless ? none : detached];
  const evidence = evidenceOf(...reads);
  const failed = reads.find((read) => !read.ok);
  return failed ? { ...failed, evidence } : observed([...(valueOf(removals) ?? []), ...lost], evidence);
}
