import { expect, it } from "vitest";
import { assess } from "@/lib/core/stage";
import { caseOf } from "@/lib/investigation/diagnose";
import { kafkaStage } from "@/lib/kafka/topic/rules";
import { observed } from "@/lib/model/observed";
import { claimUpstream, NOW_MS, valueIn, without, worldOf } from "./classify/history.fixture";
import { answerTo, deleteUpTo, NO_IDENTITY, recordsOf, STRICT, withoutRow, type Row } from "./rules.fixture";

const ROWS: Row[] = [
  {
    name: "a healthy pipeline",
    stories: ["written"],
    history: STRICT,
    outcome: "all-accounted-for",
    counts: { present: 3 },
    rules: [],
  },
  {
    name: "records in flight",
    stories: ["written", "waiting"],
    history: STRICT,
    outcome: "all-accounted-for",
    counts: { pending: 3 },
    rules: [],
  },
  {
    name: "a silent drop",
    stories: ["failed", "written"],
    outcome: "rows-missing",
    counts: { lost: 3 },
    rules: ["connector.dropped", "insert.failed"],
  },
  {
    name: "a skip that today's config would not allow",
    stories: ["unsent", "written"],
    history: STRICT,
    outcome: "rows-missing",
    counts: { lost: 3 },
    rules: ["insert.never-sent"],
  },
  {
    name: "duplicates beside as many losses",
    stories: ["twice", "dead"],
    outcome: "rows-missing",
    counts: { present: 3, deadLettered: 3, duplicates: 3 },
    rules: ["connector.dead-lettered", "insert.failed", "insert.rewritten"],
  },
  {
    name: "a batch that was replayed",
    stories: ["replayed"],
    history: STRICT,
    outcome: "all-accounted-for",
    counts: { present: 3 },
    rules: ["insert.restored"],
  },
  {
    name: "a dropped batch whose ids have rows from before it",
    stories: ["replayed"],
    change: ({ facts }) => {
      for (const arrival of valueIn(facts, "arrivals")) arrival.lastMs = NOW_MS - 5000;
    },
    outcome: "rows-missing",
    counts: { lost: 3 },
    rules: ["connector.dropped", "insert.failed"],
  },
  {
    name: "an id that a ReplacingMergeTree folded into another",
    stories: ["written"],
    history: { ...STRICT, table: { collapses: true, engine: "ReplacingMergeTree", sortingKey: ["sku"] } },
    change: (world) => {
      withoutRow(world, 0);
    },
    outcome: "rows-missing",
    counts: { present: 2, removed: 1 },
    rules: ["partition.ids-folded"],
  },
  {
    name: "an id that is gone from a ReplacingMergeTree which cannot have folded it",
    stories: ["written"],
    history: { ...STRICT, table: { collapses: true, engine: "ReplacingMergeTree", sortingKey: ["id"] } },
    change: (world) => {
      withoutRow(world, 0);
    },
    outcome: "cannot-tell",
    counts: { present: 2, unknown: 1 },
    rules: ["partition.undecided"],
  },
  {
    name: "an id that a CollapsingMergeTree cancelled",
    stories: ["written"],
    history: { ...STRICT, table: { collapses: true, engine: "CollapsingMergeTree", sortingKey: ["id"] } },
    change: (world) => {
      withoutRow(world, 0);
    },
    outcome: "all-accounted-for",
    counts: { present: 2, byDesign: 1 },
    rules: ["partition.no-row-by-design"],
  },
  {
    name: "a config that names another table than the connector's",
    stories: ["unsent"],
    history: STRICT,
    change: ({ facts }) => {
      facts.target.landing = { database: "shop", table: "other" };
    },
    outcome: "cannot-tell",
    counts: { unknown: 3 },
    rules: ["insert.logs-incomplete", "partition.undecided"],
  },
  {
    name: "a delete",
    stories: ["deleted"],
    history: STRICT,
    outcome: "rows-missing",
    counts: { removed: 3 },
    rules: ["partition.removed"],
  },
  {
    name: "a delete, and no identity",
    stories: ["deleted"],
    history: NO_IDENTITY,
    outcome: "cannot-tell",
    counts: { unknown: 3 },
    rules: ["partition.unconfigured", "partition.undecided"],
  },
  {
    name: "a written row that is not found",
    stories: ["written"],
    history: STRICT,
    change: (world) => {
      withoutRow(world, 1);
    },
    outcome: "cannot-tell",
    counts: { present: 2, unknown: 1, lost: 0 },
    rules: ["partition.undecided"],
  },
  {
    name: "a drop that is not committed yet",
    stories: ["written", "failed"],
    change: ({ facts }) => valueIn(facts, "commits")[0]?.committed.set(0, 3n),
    outcome: "cannot-tell",
    counts: { unknown: 3, pending: 0 },
    rules: ["connector.unconfirmed", "connector.no-dead-letter-topic", "insert.undecided", "partition.undecided"],
  },
  {
    name: "records that have waited too long",
    stories: ["waiting"],
    history: STRICT,
    change: (world) => {
      world.facts.nowMs += 600_000;
    },
    outcome: "delayed",
    counts: { pending: 3 },
    rules: ["offsets.stalled"],
  },
  {
    name: "a group of the wrong name",
    stories: ["failed", "written"],
    history: STRICT,
    change: ({ facts }) => {
      valueIn(facts, "commits")[0]?.committed.clear();
      facts.group = observed({ state: "Dead", members: [] }, ["group"]);
    },
    outcome: "cannot-tell",
    counts: { present: 3, unknown: 3 },
    rules: ["offsets.no-group", "insert.undecided", "partition.undecided"],
  },
  {
    name: "a transform that may drop records",
    stories: ["unsent", "written"],
    history: { settings: { toleratesErrors: false, opaqueTransforms: ["own"] } },
    outcome: "cannot-tell",
    counts: { unknown: 3 },
    rules: ["insert.undecided", "partition.undecided"],
  },
  {
    name: "a later event of the same id that was dropped",
    stories: ["written", "failed"],
    change: (world) => {
      for (const record of recordsOf(world).slice(3)) Object.assign(record, { id: "0.0", eventMs: null });
    },
    outcome: "rows-missing",
    counts: { present: 3, lost: 3 },
    rules: ["connector.dropped", "insert.failed"],
  },
  {
    name: "a dropped update of a row in a ReplacingMergeTree",
    stories: ["written", "failed"],
    history: { table: { collapses: true } },
    change: (world) => {
      for (const record of recordsOf(world).slice(3)) record.id = `0.${record.offset - 3n}`;
      for (const record of recordsOf(world).slice(3)) record.eventMs = NOW_MS - 777;
    },
    outcome: "rows-missing",
    counts: { present: 3, lost: 3 },
    rules: ["connector.dropped", "insert.failed"],
  },
  {
    name: "records that retention took before they were read",
    stories: ["written", "unsent", "written"],
    history: STRICT,
    change: (world) => {
      deleteUpTo(world, 6n);
    },
    outcome: "rows-missing",
    counts: { present: 6, lost: 3 },
    rules: ["kafka.window-deleted", "offsets.overtaken"],
  },
  {
    name: "a window that both Kafka and the logs have let go",
    stories: ["written", "written"],
    history: STRICT,
    change: (world) => {
      deleteUpTo(world, 3n);
      world.facts = without(world.facts, ["ledger"]);
    },
    outcome: "cannot-tell",
    counts: { total: 3 },
    rules: ["kafka.window-deleted", "offsets.unreadable", "insert.unreadable", "partition.undecided"],
  },
  {
    name: "a part that the logs lack, while a batch after the window is unlogged too",
    stories: ["written"],
    history: NO_IDENTITY,
    change: ({ facts }) => {
      Object.assign(valueIn(facts, "unloggedParts"), { lastMs: facts.nowMs, newMs: facts.nowMs });
      for (const { committed } of valueIn(facts, "commits")) committed.set(0, 6n);
      for (const bounds of valueIn(facts, "bounds").partitions) bounds.highWatermark = 6n;
    },
    outcome: "cannot-tell",
    counts: { unknown: 3 },
    rules: ["partition.unconfigured", "partition.undecided"],
  },
  {
    name: "a count from upstream that is higher",
    stories: ["written"],
    history: STRICT,
    change: (world) => {
      claimUpstream(world, 5);
    },
    outcome: "rows-missing",
    counts: { total: 5, neverProduced: 2 },
    rules: ["upstream.short"],
  },
  {
    name: "a replica out of sync",
    stories: ["written"],
    history: STRICT,
    change: ({ facts }) => valueIn(facts, "layout").partitions[0]?.replicas.push(4),
    outcome: "all-accounted-for",
    counts: { present: 3 },
    rules: ["kafka.under-replicated"],
  },
];

it.each(ROWS)("$name", (row) => {
  expect(answerTo(row)).toMatchObject({ outcome: row.outcome, counts: row.counts, rules: row.rules });
});

it("a rule that crashes leaves its stage unknown", () => {
  const { scope, facts } = worldOf({ partitions: [[]] });
  const broken = {
    id: "kafka.broken",
    meaning: "",
    check: () => {
      throw new Error("oops");
    },
  };
  expect(assess(kafkaStage, caseOf(scope, facts)).status).toBe("ok");
  expect(assess({ ...kafkaStage, rules: [broken] }, caseOf(scope, facts))).toMatchObject({
    status: "unknown",
    findings: [{ detail: "oops" }],
  });
});
