import type { PartArrivals } from "@/lib/model/facts/ledger";
import { isReplacing, type Removal } from "@/lib/model/facts/table";
import { greatest } from "@/lib/model/grouping";
import { evidenceOf, observed, valueOf, type Observed } from "@/lib/model/observed";
import { readAttachedParts } from "../client/arrivals";
import type { LedgerCollection } from "../client/insert-rows";
import { readAreRowsDistinct } from "../client/table";
import { replicaPathsOf } from "./replicas";

/** Whether or not query_log has the statement. */
async function attachedParts({ clickhouse, recorder, subject }: LedgerCollection): Promise<Observed<Removal[]>> {
  const attached = await readAttachedParts(clickhouse, subject.storage, subject);
  // An archive is there for users who may not read the system log.
  if (attached.ok || !clickhouse.connection.logs?.part) return attached;
  recorder.forget(attached);
  return observed([], []);
}

/** A backfill, a second consumer or a retry that was not logged may have written any record too. */
async function otherInserts(collection: LedgerCollection, arrivals: PartArrivals[]): Promise<Observed<Removal[]>> {
  const { scope, facts, clickhouse, table, subject } = collection;
  const atMs = greatest(arrivals.map(({ lastForeignMs }) => lastForeignMs ?? null));
  if (atMs === null || (scope.identity && atMs < scope.fromMs) || isReplacing(table)) return observed([], []);
  // Ids count the copies one by one. An engine that adds rows up leaves none to be seen.
  const asksRows = scope.identity === null && !table.collapses;
  const distinct = asksRows
    ? await readAreRowsDistinct(clickhouse, table, replicaPathsOf(facts), subject.sinceMs)
    : observed(false, []);
  const copy: Removal = {
    kind: "copy",
    atMs,
    partitionId: null,
    mayPrecede: true,
    what: "inserts that name no offsets",
  };
  return observed(valueOf(distinct) ? [] : [copy], distinct.evidence);
}

/** Adds to the removals whatever may have doubled rows, given parts that no logged batch explains. */
export async function withCopies(
  collection: LedgerCollection,
  removals: Observed<Removal[]>,
  arrivals: PartArrivals[],
): Promise<Observed<Removal[]>> {
  if (!removals.ok || arrivals.every(({ lastUnexplainedMs }) => lastUnexplainedMs === null)) return removals;
  const reads = [removals, ...(await Promise.all([attachedParts(collection), otherInserts(collection, arrivals)]))];
  const all = reads.flatMap((read) => valueOf(read) ?? []);
  return reads.find((read) => !read.ok) ?? observed(all, evidenceOf(...reads));
}
