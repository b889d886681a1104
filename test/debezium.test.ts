import { expect, test } from "vitest";
import { Bench } from "./support/bench";
import { DEBEZIUM, encodedOne, type EventName } from "./support/encoded";
import { EncodedPipeline, type Row } from "./support/encoded-pipeline";
import { countsOf, placesIn, runOn } from "./support/run";

const bench = new Bench({ oneNode: true });
const UNWRAP = { transforms: "unwrap", "transforms.unwrap.type": "io.debezium.transforms.ExtractNewRecordState" };
const BY_SINK = { debeziumCDCEnabled: "true" };
const COLUMNS = "id UInt64, ts DateTime64(6, 'UTC'), status String, price Decimal(9, 2), day Date";
const VERSIONED = `(${COLUMNS}, _version UInt64, is_deleted UInt8) ENGINE = ReplacingMergeTree(_version, is_deleted) ORDER BY id`;

const event = (name: EventName) => ({ value: DEBEZIUM.events[name] });
const TOMBSTONE = { key: '{"id":2}', value: null };

const row = (id: number, status: string, more: Row = {}): Row => ({
  ...{ id, status, ts: "2026-03-01 12:00:00.123456", price: "-12.5", day: "2026-03-01" },
  ...more,
});

test("behind ExtractNewRecordState, deletes, tombstones and truncates make no row and are not lost", async () => {
  const subject = await EncodedPipeline.create(bench, "unwrap", `(${COLUMNS}) ENGINE = ReplacingMergeTree ORDER BY id`);
  await subject.batch([event("snapshot"), event("create")], [row(1, "new"), row(2, "new")]);
  await subject.batch([event("delete"), TOMBSTONE, event("truncate")], null);
  await subject.batch([event("update")], null);
  // With no registry it could be a delete too.
  await subject.batch([{ value: encodedOne("avro orders") }], null);
  const incident = await subject.settle();
  const connect = await subject.connect(UNWRAP);

  for (const pipeline of [{}, { identity: undefined, eventTime: undefined }]) {
    const run = await runOn(incident, { connect, pipeline });
    expect(countsOf(run)).toEqual({ total: 7, present: 2, byDesign: 3, lost: 1, unknown: 1 });
    expect([placesIn(run, "lost"), placesIn(run, "unknown")]).toEqual([["0:5"], ["0:6"]]);
  }
});

test(
  "with debeziumCDCEnabled, the row from before does not pass for a dropped update or delete",
  { tags: "long" },
  async () => {
    const subject = await EncodedPipeline.create(bench, "cdc", VERSIONED);
    await subject.batch(
      [event("snapshot"), event("create")],
      [row(1, "new", { _version: 101 }), row(2, "new", { _version: 102 })],
    );
    const { to: from } = (await subject.settle()).window;
    await subject.batch([event("update"), event("delete"), TOMBSTONE], null);
    const { pipeline, window } = await subject.settle();
    // Other rows go on arriving, so the time of the last write says nothing of a replay.
    await subject.batch([{ value: '{"id":3}' }], [row(3, "new", { _version: 105 })]);
    await subject.settle();
    const connect = await subject.connect(BY_SINK);

    const whole = await runOn({ pipeline, window }, { connect });
    expect([countsOf(whole), placesIn(whole, "lost")]).toEqual([
      { total: 5, present: 2, byDesign: 1, lost: 2 },
      ["0:2", "0:3"],
    ]);
    const changes = { pipeline, window: { from, to: window.to } };
    expect(countsOf(await runOn(changes, { connect }))).toEqual({ total: 3, byDesign: 1, unknown: 2 });

    await subject.batch(
      [event("update"), event("delete")],
      [row(1, "paid", { _version: 103 }), { id: 2, _version: 104, is_deleted: 1 }],
    );
    await subject.settle();
    // Merged, the delete's row has taken the place of the insert's, and has no time.
    await bench.lab.clickhouse.run(`OPTIMIZE TABLE ${pipeline.qualifiedTable} FINAL`);
    const repaired = await runOn({ pipeline, window }, { connect });
    expect([repaired.outcome, countsOf(repaired)]).toEqual([
      "all-accounted-for",
      { total: 5, present: 3, byDesign: 2 },
    ]);
    expect(placesIn(repaired, "byDesign")).toEqual(["0:1", "0:4"]);
  },
);
