import { expect, it } from "vitest";
import { NOW_MS, valueIn, type World } from "../../classify/history.fixture";
import { answerTo, recordsOf, type Row } from "../../rules.fixture";

const GROUP_ONLY = { groupOnly: true };

/** A consumer whose inserts name no offsets, and whose records were produced `ageMs` ago. */
const plain =
  (ageMs: number, more: (world: World) => void = () => undefined) =>
  (world: World): void => {
    Object.assign(valueIn(world.facts, "ledger"), { anyInsert: false, written: [], attempts: [], doubtful: [] });
    for (const record of recordsOf(world)) record.timestampMs = NOW_MS - ageMs;
    more(world);
  };
const [FRESH, OLD] = [1000, 600_000];

const ROWS: Omit<Row, "history">[] = [
  {
    name: "every id is found",
    stories: ["written"],
    change: plain(FRESH),
    outcome: "all-accounted-for",
    counts: { present: 3 },
    rules: [],
  },
  {
    name: "a range is missing before later rows",
    stories: ["unsent", "written"],
    change: plain(FRESH),
    outcome: "rows-missing",
    counts: { lost: 3 },
    rules: ["consumer.dropped"],
  },
  {
    name: "the newest records are committed and may still be in its buffer",
    stories: ["written", "unsent"],
    change: plain(FRESH),
    outcome: "cannot-tell",
    counts: { lost: 0, unknown: 3 },
    rules: ["consumer.unconfirmed", "insert.undecided", "partition.undecided"],
  },
  {
    name: "old records are committed while it works off a backlog",
    stories: ["written", "unsent"],
    change: plain(OLD, ({ facts }) => {
      for (const bounds of valueIn(facts, "bounds").partitions) bounds.highWatermark += 1000n;
    }),
    outcome: "cannot-tell",
    counts: { lost: 0, unknown: 3 },
    rules: ["consumer.unconfirmed", "insert.undecided", "partition.undecided"],
  },
  {
    name: "the last records are missing, and it has long been idle",
    stories: ["written", "unsent"],
    change: plain(OLD),
    outcome: "rows-missing",
    counts: { lost: 3 },
    rules: ["consumer.dropped"],
  },
  {
    name: "the newest records are missing, and it is gone",
    stories: ["written", "unsent"],
    change: plain(FRESH, ({ facts }) => Object.assign(valueIn(facts, "group"), { state: "Empty", members: [] })),
    outcome: "rows-missing",
    counts: { lost: 3 },
    rules: ["consumer.dropped", "consumer.not-running"],
  },
  {
    name: "a range is there twice",
    stories: ["twice", "written"],
    change: plain(FRESH),
    outcome: "rows-wrong",
    counts: { present: 6, duplicates: 3 },
    rules: ["consumer.repeated", "partition.duplicates"],
  },
];

it.each(ROWS)("a plain consumer: $name", (row) => {
  const { outcome, counts, rules } = row;
  expect(answerTo({ ...row, history: GROUP_ONLY })).toMatchObject({ outcome, counts, rules });
});
