import { expect, it } from "vitest";
import { Mask } from "@/lib/core/masking/mask";
import { UNWRAPPED_BY_SINK } from "@/lib/pipelines/clickhouse/writers/connect/settings";
import { DEBEZIUM, encodedOne } from "@/test/support/encoded";
import { misfitIn } from "../identity/misfit";
import { RecordDecoder } from "./decoder";
import { readingOf } from "./decoder.fixture";
import { contentOf, maskedRowOf } from "./preview";
import { RecordReading } from "./reading";

const masking = (field: string): Mask => new Mask([{ from: "value", field, column: null }]);
const ORDER = { key: encodedOne("avro keys"), value: encodedOne("avro orders") };

it("a decoded record shows as JSON, and one that is not as its bytes", async () => {
  expect(contentOf(await readingOf(ORDER), null)).toEqual({
    key: '{"id":9007199254740993}',
    value: '{"id":9007199254740993,"ts":"2026-03-01T12:00:00.123Z","customer":"ann0@example.com","quantity":1}',
  });
  expect(contentOf(await readingOf(ORDER, new RecordDecoder()), null).key).toBe(
    `13 bytes, not decoded: ${ORDER.key.toString("hex")}`,
  );
});

it.each(["avro", "protobuf", "json-schema"])("a masked field of %s is gone, also from the key", async (format) => {
  const reading = await readingOf({ key: Buffer.from("ann0@example.com"), value: encodedOne(`${format} orders`) });
  const { key, value } = contentOf(reading, masking("customer"));
  expect([key, JSON.parse(value ?? "")]).toMatchObject(["[masked]", { customer: "[masked]", quantity: 1 }]);
});

it("with masked fields, what is not decoded is withheld whole", async () => {
  const mask = masking("customer");
  const unread = await readingOf({ ...ORDER, key: Buffer.from("k") }, new RecordDecoder());
  expect(contentOf(unread, mask)).toEqual({ key: "[masked]", value: "[masked]" });
  expect(contentOf(await readingOf({ ...ORDER, key: Buffer.from([0xff, 0x61]) }), mask).key).toBe("[masked]");
});

it.each(["status", "after.status", "before.status", "payload.after.status", "after"])(
  "masking %s hides it in a Debezium event and in the misfit of its row",
  (field) => {
    const mask = masking(field);
    const event = JSON.parse(DEBEZIUM.events.update) as { payload: { before: unknown; after: unknown } };
    event.payload.before = field === "after" ? null : { id: 1, status: "owed" };
    const record = { key: null, value: Buffer.from(JSON.stringify(event)) };
    const reading = new RecordReading(record, undefined, UNWRAPPED_BY_SINK);
    expect(contentOf(reading, null).value).toContain("paid");
    expect(contentOf(reading, mask).value).toMatch(/^(?!.*(paid|owed)).*"lsn":103/);
    expect(misfitIn(reading, { status: "UInt8" }, () => maskedRowOf(reading, mask))?.problem).toBe(
      "`status` is `[masked]`, which does not fit `UInt8`.",
    );
  },
);

it("a binary record is blamed for a field that does not fit or for its damage, and for nothing else", async () => {
  const columns = { id: "UInt64", ts: "Int64", quantity: "UInt16" };
  const blame = async (value: Buffer, decoder?: RecordDecoder) =>
    misfitIn(await readingOf({ value }, decoder), columns)?.problem;
  expect(await blame(encodedOne("avro orders", 5))).toBe("`quantity` is `70000`, which does not fit `UInt16`.");
  expect(await blame(ORDER.value.subarray(0, -2))).toBe("The value's bytes do not fit schema 1 (Avro).");
  expect(await blame(ORDER.value)).toBeUndefined();
  expect(await blame(ORDER.value, new RecordDecoder())).toBeUndefined();
  expect(await blame(Buffer.from([3, 0xff]))).toBeUndefined();
});
