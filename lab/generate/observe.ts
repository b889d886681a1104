import assert from "node:assert/strict";
import { tokenOf } from "../harness/insert-log";
import { UNPARSABLE } from "../harness/orders";
import type { Pipeline, Produced } from "../harness/pipeline";
import { readDeadLetters, type Bucket, type Fate } from "../harness/truth";
import type { Enacted } from "./enact";
import { eventOf, rowsByEvent } from "./events";
import type { Plan } from "./plan";

interface Insert {
  token: string;
  attempts: number;
  refused: boolean;
  wrote: boolean;
}

function covers({ token }: Insert, { partition, offset }: Produced): boolean {
  const [own, first = 0, last = 0] = token.split("-").slice(-3).map(Number);
  return own === partition && first <= offset && offset <= last;
}

/** The fate of every record in the window, read from the servers. Throws unless each step did what it was meant to. */
export async function observeHistory(pipeline: Pipeline, plan: Plan, enacted: Enacted): Promise<Fate[]> {
  if (!plan.replicaLags) await pipeline.syncReplicas();
  const [held, inserts] = [await rowsByEvent(pipeline), await readInserts(pipeline)];
  const committed = await pipeline.committedOffsets();
  const letters = new Set(
    (await readDeadLetters(pipeline)).map(({ key, headers }) => `${key} ${headers.offset ?? ""}`),
  );
  // A replay has the same key, and its letter is not the original's.
  const hasLetter = ({ id, key = id, offset }: Produced): boolean =>
    letters.has(`${key} ${offset}`) || letters.has(`${key} `);
  const [deleted, replayWaits] = [new Set(enacted.deleted), new Set(enacted.replayWaits)];
  const bucketOf = (record: Produced): Bucket => {
    // A redelivery may have brought a deleted row back.
    if (held.has(eventOf(record))) return "present";
    if (record.fields === null) return "byDesign";
    if (replayWaits.has(record) || record.offset >= (committed.get(record.partition) ?? 0n)) return "pending";
    const folded = plan.foldsBy === "sku" && inserts.some((insert) => insert.wrote && covers(insert, record));
    if (deleted.has(record) || folded) return "removed";
    return hasLetter(record) ? "deadLettered" : "lost";
  };
  // The copies in a table that folds them are no duplicates.
  const rowsOf = (record: Produced): string[] =>
    (held.get(eventOf(record)) ?? []).slice(0, plan.foldsBy ? 1 : undefined);
  const fates = pipeline.produced.map((record) => ({ record, rows: rowsOf(record), bucket: bucketOf(record) }));

  // Where tokens repeat, ClickHouse discards good batches too.
  if (!plan.earlierLife && plan.shares !== "token-name") confirmDrops(plan, fates, inserts, enacted);
  for (const { batch, bounds } of enacted.reread) {
    const token = tokenOf(pipeline, batch);
    const attempts = inserts.find((insert) => insert.token === token)?.attempts ?? 0;
    // Under a shared name, the first send may have gone in one batch with the other topic's records.
    const least = bounds === "same" && plan.shares !== "token-name" ? 2 : 1;
    assert.ok(attempts >= least, `The rewind did not take: ${token} was sent ${attempts} times.`);
  }
  if (enacted.hiddenAborted.length > 0) {
    const rows = enacted.hiddenAborted.filter((record) => held.has(eventOf(record)));
    assert.deepEqual(rows, [], "A read_committed sink wrote aborted records.");
  }

  const [fromMs, toMs] = [Date.parse(enacted.window.from), Date.parse(enacted.window.to)];
  // A record with a wrong timestamp has the true one as its event time.
  return fates.filter(({ record }) => record.eventTimeMs >= fromMs && record.eventTimeMs < toMs);
}

async function readInserts({ lab, qualifiedTable }: Pipeline): Promise<Insert[]> {
  await lab.clickhouse.flushLogs();
  return lab.clickhouse.rows<Insert>(
    `SELECT Settings['insert_deduplication_token'] AS token, toUInt32(uniqExact(query_id)) AS attempts,
       toBool(max(exception_code) != 0) AS refused, toBool(countIf(type = 'QueryFinish') > 0) AS wrote
     FROM system.query_log PREWHERE query_kind = 'Insert' AND has(tables, {table:String}) GROUP BY token`,
    { table: qualifiedTable },
  );
}

/** Each bad record was dropped in the planned way, nothing else went missing unless with one, and just the tail waits. */
function confirmDrops({ onError }: Plan, fates: Fate[], inserts: Insert[], { tail, replayWaits }: Enacted): void {
  const wasRefused = (record: Produced): boolean => inserts.some((insert) => insert.refused && covers(insert, record));
  const dropped = onError === "drop" ? "lost" : "deadLettered";
  for (const { record, bucket } of fates) {
    const place = `${record.partition}:${record.offset} is ${bucket}`;
    if (record.fields === null) assert.equal(bucket, "byDesign", `The tombstone at ${place}.`);
    else if (tail.includes(record) || replayWaits.includes(record))
      assert.equal(bucket, "pending", `The tail's record at ${place}.`);
    else if (bucket !== "present" && bucket !== "removed") {
      assert.ok(bucket === dropped && wasRefused(record), `The record at ${place}, which the plan does not explain.`);
    } else if (record.fields === UNPARSABLE) assert.ok(wasRefused(record), `The bad record at ${place}.`);
  }
}
