import { describe, expect, it } from "vitest";
import { settingsOf } from "@/lib/pipelines/clickhouse/writers/connect/settings";
import { DEBEZIUM, type EventName } from "@/test/support/encoded";
import { versionOf } from "../identity/row-version";
import { RecordReading } from "./reading";
import { fieldOf, isFields, jsonOf, Scalar, textOf } from "./tree";

const EVENTS = Object.keys(DEBEZIUM.events) as EventName[];
const SINK = { debeziumCDCEnabled: "true" };

const unwrap = (options: Record<string, string> = {}): Record<string, string> => ({
  transforms: "unwrap",
  "transforms.unwrap.type": "io.debezium.transforms.ExtractNewRecordState",
  ...Object.fromEntries(Object.entries(options).map(([key, value]) => [`transforms.unwrap.${key}`, value])),
});

const readingOf = (text: string, config: Record<string, string>): RecordReading =>
  new RecordReading({ key: null, value: Buffer.from(text) }, undefined, settingsOf(config, "sink", "orders").debezium);

describe.each(DEBEZIUM.unwrapped)("ExtractNewRecordState with $options", ({ options, rows }) => {
  it.each(EVENTS)("makes of a %s the row that the real one does", (name) => {
    const { row } = readingOf(DEBEZIUM.events[name], unwrap(options));
    const real = JSON.parse(rows[name] ?? "null") as Record<string, unknown> | null;
    expect(isFields(row) && Object.keys(row)).toEqual(real !== null && Object.keys(real));
    // The real row has its decimals in base64.
    for (const [field, value] of Object.entries(real ?? {}).filter(([key]) => key !== "price" && key !== "rate")) {
      const own = fieldOf(row, field);
      expect(own instanceof Scalar ? Number(own.count ?? own.text) : own).toBe(value);
    }
  });
});

it("the sink's own mode keeps a delete as a marked row, and adds the version", () => {
  expect(jsonOf(readingOf(DEBEZIUM.events.update, SINK).row)).toBe(
    '{"id":1,"ts":"2026-03-01T12:00:00.123456Z","status":"paid","price":-12.5,"rate":0.125,"day":"2026-03-01",' +
      '"seen":"2026-03-01T13:00:00.5+01:00","_version":103,"is_deleted":0}',
  );
  expect(JSON.parse(jsonOf(readingOf(DEBEZIUM.events.delete, SINK).row))).toMatchObject({ id: 2, is_deleted: 1 });
  expect(readingOf(DEBEZIUM.events.truncate, SINK).row).toBeNull();
});

it("an event with no schema is passed on whole, as the transform and the sink do", () => {
  const { payload } = JSON.parse(DEBEZIUM.events.delete) as { payload: unknown };
  const reading = readingOf(JSON.stringify(payload), unwrap());
  expect([reading.isUnwrapped, fieldOf(reading.row, "op")]).toEqual([false, "d"]);
});

it.each<[string, Record<string, string>, object]>([
  ["the older option", unwrap({ "delete.handling.mode": "rewrite" }), { debezium: { deletesMakeRows: true } }],
  ["routing by a field", unwrap({ "route.by.field": "table" }), { opaqueTransforms: ["unwrap"] }],
  ["a predicate of someone's own", unwrap({ predicate: "p" }), { opaqueTransforms: ["unwrap"] }],
  ["both ways at once", { ...unwrap(), ...SINK }, { debezium: { by: "transform" }, opaqueTransforms: [] }],
])("settings: %s", (_name, config, expected) => {
  expect(settingsOf(config, "sink", "orders")).toMatchObject(expected);
});

it.each<[EventName, Record<string, string>, string, string | null]>([
  ["update", {}, "id", "1"],
  ["update", {}, "after.id", "1"],
  ["delete", {}, "id", "2"],
  ["delete", {}, "after.id", "2"],
  ["delete", SINK, "after.id", "2"],
  ["delete", SINK, "source.lsn", "104"],
  ["delete", SINK, "_version", "104"],
])("in the %s under %j, %s is %s", (name, config, field, text) => {
  expect(textOf(readingOf(DEBEZIUM.events[name], config).at({ from: "value", field }))).toBe(text);
});

it.each<[string, EventName, Record<string, string>, Record<string, string>, boolean | undefined]>([
  ["an insert has no version before it", "create", SINK, { status: "String" }, undefined],
  ["every column is compared", "update", unwrap(), { status: "String", ts: "DateTime64(6)", day: "Date" }, true],
  ["a column that may have changed is not", "update", unwrap(), { status: "String", rate: "JSON" }, false],
  ["the version settles it", "update", SINK, { rate: "JSON", _version: "UInt64" }, true],
  ["the table has none of its fields but the id", "update", {}, {}, false],
  ["a delete is marked", "delete", unwrap({ "delete.handling.mode": "rewrite" }), { __deleted: "Bool" }, true],
  ["a delete is not marked", "delete", SINK, { status: "String" }, false],
])("whether a row tells a change from the version before: %s", (_name, event, config, columns, telling) => {
  const table = { columns: { id: "UInt64", ...columns }, serverZone: "UTC" };
  const identity = [{ from: "value", field: "id", column: "id" } as const];
  expect(versionOf(readingOf(DEBEZIUM.events[event], config), table, identity)?.version.telling).toBe(telling);
});
