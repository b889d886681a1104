import assert from "node:assert/strict";
import { tokenOf } from "../harness/insert-log";
import { UNPARSABLE } from "../harness/orders";
import type { Pipeline, Produced } from "../harness/pipeline";
import { observeFates, reclassify, type Fate } from "../harness/truth";
import type { Enacted } from "./enact";
import type { Plan } from "./plan";

interface Insert {
  token: string;
  attempts: number;
  refused: boolean;
}

/** The fate of every record in the window, read from the servers. Throws unless each step did what it was meant to. */
export async function observeHistory(pipeline: Pipeline, plan: Plan, enacted: Enacted): Promise<Fate[]> {
  const observed = await observeFates(pipeline, { from: new Date(0).toISOString(), to: new Date().toISOString() });
  // A redelivery may have brought a deleted row back.
  const deleted = new Set(enacted.deleted);
  const gone = observed.filter(({ record, rows }) => deleted.has(record) && rows.length === 0);
  const fates = reclassify(
    observed,
    gone.map(({ record }) => record),
    "removed",
  );

  const inserts = await readInserts(pipeline);
  confirmDrops(plan, fates, inserts, enacted.tail);
  for (const { batch, bounds } of enacted.reread) {
    const token = tokenOf(pipeline, batch);
    const attempts = inserts.find((insert) => insert.token === token)?.attempts ?? 0;
    assert.ok(attempts >= (bounds === "same" ? 2 : 1), `The rewind did not take: ${token} was sent ${attempts} times.`);
  }
  if (enacted.hiddenAborted.length > 0) {
    const ids = enacted.hiddenAborted.map(({ id }) => id).join();
    const rows = await pipeline.lab.clickhouse.rows(`SELECT id FROM ${pipeline.qualifiedTable} WHERE id IN (${ids})`);
    assert.deepEqual(rows, [], "A read_committed sink wrote aborted records.");
  }

  const [fromMs, toMs] = [Date.parse(enacted.window.from), Date.parse(enacted.window.to)];
  return fates.filter(({ record }) => record.timestampMs >= fromMs && record.timestampMs < toMs);
}

async function readInserts({ lab, qualifiedTable }: Pipeline): Promise<Insert[]> {
  await lab.clickhouse.flushLogs();
  return lab.clickhouse.rows<Insert>(
    `SELECT Settings['insert_deduplication_token'] AS token, toUInt32(uniqExact(query_id)) AS attempts,
       toBool(max(exception_code) != 0) AS refused
     FROM system.query_log PREWHERE query_kind = 'Insert' AND has(tables, {table:String}) GROUP BY token`,
    { table: qualifiedTable },
  );
}

/** Each bad record was dropped in the planned way, nothing else went missing unless with one, and just the tail waits. */
function confirmDrops({ onError }: Plan, fates: Fate[], inserts: Insert[], tail: Produced[]): void {
  const refusals = inserts.filter(({ refused }) => refused).map(({ token }) => token.split("-").slice(-3).map(Number));
  const wasRefused = ({ partition, offset }: Produced): boolean =>
    refusals.some(([own, first = 0, last = 0]) => own === partition && first <= offset && offset <= last);
  const dropped = onError === "drop" ? "lost" : "deadLettered";
  for (const { record, bucket } of fates) {
    const place = `${record.partition}:${record.offset} is ${bucket}`;
    if (record.fields === null) assert.equal(bucket, "byDesign", `The tombstone at ${place}.`);
    else if (tail.includes(record)) assert.equal(bucket, "pending", `The tail's record at ${place}.`);
    else if (record.fields === UNPARSABLE || (bucket !== "present" && bucket !== "removed")) {
      assert.ok(bucket === dropped && wasRefused(record), `The record at ${place}, which the plan does not explain.`);
    }
  }
}
