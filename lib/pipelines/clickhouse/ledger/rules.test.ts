import { expect, it } from "vitest";
import { attempt, FROM_MS, NOW_MS, valueIn } from "../classify/history.fixture";
import { answerTo, insertedAs, NO_IDENTITY, recordsOf, STRICT, withoutRow, type Row } from "../rules.fixture";

/** The logs begin after the records' timestamps, and just before the table was created or altered. */
function withYoungLogs(rowsLogged: number): Row["change"] {
  return ({ facts }) => {
    for (const log of valueIn(facts, "logs")) log.queryLogSinceMs = FROM_MS + 60_000;
    valueIn(facts, "table").changedMs = FROM_MS + 61_000;
    for (const arrival of valueIn(facts, "arrivals")) arrival.rows = rowsLogged;
  };
}

const ROWS: Row[] = [
  {
    name: "old records, and logs that have seen the table's whole life",
    stories: ["failed", "written"],
    history: NO_IDENTITY,
    change: withYoungLogs(10_000),
    outcome: "rows-missing",
    counts: { lost: 3 },
    rules: ["insert.failed", "partition.unconfigured"],
  },
  {
    name: "old records, and a table with rows from before the logs",
    stories: ["failed", "written"],
    history: NO_IDENTITY,
    change: withYoungLogs(3),
    outcome: "cannot-tell",
    counts: { unknown: 3 },
    rules: ["insert.log-horizon", "partition.unconfigured"],
  },
  {
    name: "records whose inserts have left the logs, from a producer whose clock runs ahead",
    stories: ["written", "unsent", "written"],
    history: NO_IDENTITY,
    change: (world) => {
      withYoungLogs(3)?.(world);
      for (const record of recordsOf(world).slice(3, 6)) record.timestampMs = NOW_MS + 30_000;
    },
    outcome: "cannot-tell",
    counts: { unknown: 3, lost: 0 },
    rules: ["insert.log-horizon", "partition.unconfigured"],
  },
  ...[
    { when: "before", restartedAfterMs: NOW_MS - 1000, counts: { lost: 3, unknown: 0 } },
    { when: "perhaps after", restartedAfterMs: FROM_MS, counts: { lost: 0, unknown: 3 } },
  ].map(({ when, restartedAfterMs, counts }): Row => ({
    name: `an insert that is older than its records, from ${when} the topic was recreated`,
    stories: ["written", "written"],
    history: NO_IDENTITY,
    change: (world) => {
      insertedAs(world, { partRows: 3, reportedRows: 3 });
      const ledger = valueIn(world.facts, "ledger");
      ledger.attempts.push(attempt(0, 0n, 3n, { partRows: 3, reportedRows: 3 }));
      ledger.doubtful = [{ partition: 0, start: 0n, end: 6n }];
      Object.assign(ledger, { offsetsRestarted: true, restartedAfterMs });
      for (const record of recordsOf(world).slice(3)) record.timestampMs = NOW_MS - 100;
    },
    outcome: counts.lost > 0 ? "rows-missing" : "cannot-tell",
    counts: { present: 3, ...counts },
    rules: expect.arrayContaining(["insert.offsets-restarted"]) as string[],
  })),
  {
    name: "a retriable error",
    stories: ["written", "waiting"],
    history: STRICT,
    change: (world) => {
      insertedAs(world, { ending: "failed", errorCode: 252 });
    },
    outcome: "delayed",
    counts: { pending: 3 },
    rules: ["insert.refused"],
  },
  {
    name: "an insert that fails midway and is finished by its retry",
    stories: ["written", "written"],
    history: NO_IDENTITY,
    change: (world) => {
      insertedAs(world, { ending: "failed", errorCode: 27, partRows: 2 }, { partRows: 1, deduplicatedRows: 2 });
    },
    outcome: "all-accounted-for",
    counts: { present: 6, duplicates: 0 },
    rules: ["insert.deduplicated", "partition.unconfigured"],
  },
  {
    name: "a token seen before, with no first write in the logs",
    stories: ["written", "written"],
    history: NO_IDENTITY,
    change: (world) => {
      insertedAs(world, { reportedRows: 3, deduplicatedRows: 3 });
    },
    outcome: "cannot-tell",
    counts: { unknown: 3 },
    rules: ["insert.inconclusive", "partition.unconfigured"],
  },
  {
    name: "an asynchronous insert whose rows are there",
    stories: ["written", "written"],
    history: STRICT,
    change: (world) => {
      insertedAs(world, { async: true });
    },
    outcome: "all-accounted-for",
    counts: { present: 6 },
    rules: ["insert.asynchronous"],
  },
  {
    name: "an asynchronous insert that lost a row",
    stories: ["written", "written"],
    history: STRICT,
    change: (world) => {
      insertedAs(world, { async: true });
      withoutRow(world, 4);
    },
    outcome: "rows-missing",
    counts: { present: 5, lost: 1 },
    rules: ["insert.no-part", "insert.asynchronous"],
  },
  {
    name: "a skipped row, and no identity",
    stories: ["written", "written"],
    history: NO_IDENTITY,
    change: (world) => {
      insertedAs(world, { allowsBadRows: true, partRows: 2, reportedRows: 2 });
    },
    outcome: "rows-missing",
    counts: { unknown: 3, lost: 0 },
    rules: ["insert.short-batch", "partition.unconfigured"],
  },
  {
    name: "a server that lost its last log rows",
    stories: ["written", "written"],
    history: NO_IDENTITY,
    change: (world) => {
      insertedAs(world);
      valueIn(world.facts, "unloggedParts").lastMs = FROM_MS + 5000;
    },
    outcome: "cannot-tell",
    counts: { unknown: 3, lost: 0 },
    rules: ["insert.logs-incomplete", "partition.unconfigured"],
  },
  {
    name: "a replica whose logs were not read",
    stories: ["written", "written"],
    history: { ...NO_IDENTITY, table: { engine: "ReplicatedMergeTree" } },
    change: (world) => {
      insertedAs(world);
      valueIn(world.facts, "replicas").push({ node: "node", path: "/t", totalReplicas: 2, behind: false });
    },
    outcome: "cannot-tell",
    counts: { unknown: 3, lost: 0 },
    rules: ["insert.nodes-missing", "partition.unconfigured"],
  },
];

it.each(ROWS)("$name", (row) => {
  expect(answerTo(row)).toMatchObject({ outcome: row.outcome, counts: row.counts, rules: row.rules });
});
