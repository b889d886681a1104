import { expect, it } from "vitest";
import { FROM_MS, valueIn } from "@/lib/diagnosis/history.fixture";
import { answerTo, insertedAs, NO_IDENTITY, STRICT, withoutRow, type Row } from "../table.fixture";

const ROWS: Row[] = [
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
