import assert from "node:assert/strict";
import path from "node:path";
import type { Lab } from "@/lab";
import { sumOf } from "@/lib/model/grouping";
import { checkAnswer, investigate, timed, type Measured } from "./command";
import { median } from "./median";
import type { Traffic } from "./traffic";

/** What a command made its sources read. */
export interface Reads {
  clickHouseRows: number;
  clickHouseBytes: number;
  kafkaRecords: number;
  kafkaBytes: number;
}

export interface DiffFigures {
  records: number;
  rowtraceMs: number;
  fullDiffMs: number;
  peakRssMb: number;
  reads: Reads;
}

async function fullDiff({ endpoints: { kafka, clickhouse } }: Lab, traffic: Traffic): Promise<number> {
  const { names, window } = traffic;
  const { ms, code, out } = await timed(path.join(import.meta.dirname, "full-diff.sh"), [], {
    BROKERS: kafka.brokers.join(),
    TOPIC: names.topic,
    FROM_MS: Date.parse(window.from),
    TO_MS: Date.parse(window.to),
    CH_URL: clickhouse.url,
    CH_ACCOUNT: `${clickhouse.username}:${clickhouse.password}`,
    TABLE: `${names.database}.${names.table}`,
  });
  assert.equal(code, 0, "The full diff failed.");
  assert.deepEqual(out.trim().split("\n"), traffic.droppedIds, "The full diff names other ids than were dropped.");
  return ms;
}

async function readsOf(lab: Lab, { run, bytesByPort }: Measured): Promise<Reads> {
  await lab.clickhouse.flushLogs();
  // A query's own row counts what the other nodes read for it.
  const [logged] = await lab.clickhouse.rows<{ rows: string; bytes: string }>(
    `SELECT sum(read_rows) AS rows, sum(read_bytes) AS bytes FROM system.query_log
     WHERE user = {user:String} AND is_initial_query AND type != 'QueryStart'
       AND query_start_time_microseconds BETWEEN parseDateTime64BestEffort({from:String}) AND parseDateTime64BestEffort({to:String})`,
    { user: lab.endpoints.clickhouse.reader.username, from: run.startedAt, to: run.finishedAt },
  );
  const fetches = run.evidence.filter(({ source, text }) => source === "kafka" && text.includes("kcat -C"));
  return {
    clickHouseRows: Number(logged?.rows),
    clickHouseBytes: Number(logged?.bytes),
    kafkaRecords: sumOf(fetches, ({ rowCount }) => rowCount),
    kafkaBytes: sumOf(lab.endpoints.kafka.brokers, (broker) => bytesByPort[broker.split(":")[1] ?? ""] ?? 0),
  };
}

/** Takes turns between the whole `investigate` command and the full diff, and throws if either is wrong. */
export async function againstDiff(lab: Lab, traffic: Traffic, rounds: number): Promise<DiffFigures> {
  // One of each first, untimed, so that both find the servers' caches warm.
  await fullDiff(lab, traffic);
  const first = await investigate(traffic);
  const diffs: number[] = [];
  const runs: Measured[] = [];
  for (let round = 0; round < rounds; round++) {
    diffs.push(await fullDiff(lab, traffic));
    runs.push(await investigate(traffic));
  }
  for (const { run } of [first, ...runs]) checkAnswer(run, traffic);
  return {
    records: traffic.records,
    rowtraceMs: median(runs.map(({ ms }) => ms)),
    fullDiffMs: median(diffs),
    peakRssMb: Math.max(...[first, ...runs].map(({ peakRssMb }) => peakRssMb)),
    reads: await readsOf(lab, runs.at(-1) ?? first),
  };
}
