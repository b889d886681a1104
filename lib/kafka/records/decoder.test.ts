import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { gap } from "@/lib/model/observed";
import { ANSWERS, encoded, encodedOne, FIRST_ID } from "@/test/support/encoded";
import { RecordDecoder, type RawRecord } from "./decoder";
import { decoderOver, readingOf } from "./decoder.fixture";
import { jsonOf, textOf } from "./tree";

const framed = (id: number, ...payload: number[]): Buffer => Buffer.from([0, 0, 0, 0, id, ...payload]);

/** The format and the JSON, or the kind of problem and its reason. */
async function outcomeOf(record: Partial<RawRecord>, decoder?: RecordDecoder): Promise<string> {
  const decoded = (await readingOf(record, decoder)).decoded("value");
  if (!decoded) return "none";
  return decoded.ok
    ? `${decoded.format} ${jsonOf(decoded.value)}`
    : `${decoded.problem.kind}: ${decoded.problem.reason}`;
}

describe("bytes from Confluent's serializers", () => {
  it.each(["avro", "protobuf", "json-schema"])("an order in %s keeps its 64-bit id and its time", async (format) => {
    const ts = `2026-03-01T12:00:00.123${format === "protobuf" ? "456000" : ""}Z`;
    const reading = await readingOf({ value: encodedOne(`${format} orders`, 2) });
    expect(reading.decoded("value")).toMatchObject({ ok: true, format });
    const texts = ["id", "ts", "customer"].map((field) => textOf(reading.at({ from: "value", field })));
    expect(texts).toEqual([String(FIRST_ID + 2n), ts, "ann2@example.com"]);
  });

  it("Avro's unions, references and logical types", async () => {
    expect(await outcomeOf({ value: encodedOne("avro types") })).toBe(
      'avro {"least":-9223372036854775808,"most":9223372036854775807,"nothing":null,"either":{"email":"zoë@example.com"},' +
        '"micros":"2026-03-01T12:00:00.123456Z","local":"2026-03-01T12:00:00.123Z","day":"1969-12-31",' +
        '"price":-12345678901234567890.05,"fee":0.07,"ref":"123e4567-e89b-12d3-a456-426614174000",' +
        '"cdc":"2026-03-01T12:00:00.123456Z","state":"PAID","raw":"AP8=","lines":[1,1152921504606846976],' +
        '"tags":{"__proto__":true},"ratio":0.25,"parent":{"next":{"next":null}}}',
    );
  });

  it("a nested Protobuf message, with its imports and well-known types", async () => {
    expect(await outcomeOf({ value: encodedOne("protobuf types") })).toBe(
      'protobuf {"order_id":18446744073709551615,"least":-9223372036854775808,"most":9223372036854775808,"maybe":0,' +
        '"state":"PAID","buyer":{"email":"zoë@example.com"},"wrapped":0,"at":"2026-03-01T12:00:00.123456000Z",' +
        '"lines":[-1,1152921504606846976],"notes":{"-1152921504606846976":"x"},"card":null,"points":0,"raw":"AP8=",' +
        '"gift":true,"extra":{"a":[1.5,null,"b"]}}',
    );
  });

  it("what proto3 does not send is zero, and null only where a field can be unset", async () => {
    expect(await outcomeOf({ value: encodedOne("protobuf types", 1) })).toBe(
      'protobuf {"order_id":0,"least":0,"most":0,"maybe":null,"state":"NEW","buyer":null,"wrapped":null,"at":null,' +
        '"lines":[],"notes":{},"card":null,"points":null,"raw":"","gift":false,"extra":null}',
    );
  });

  it("a schema's GUID in a header", async () => {
    const [header = null, value] = encoded("avro header and value");
    const headers = new Map([["__value_schema_id", header]]);
    expect(await outcomeOf({ value, headers })).toBe(await outcomeOf({ value: encodedOne("avro orders") }));
  });

  it("JSON Schema is read with no registry, but for its logical types", async () => {
    expect(await outcomeOf({ value: encodedOne("json-schema orders") }, new RecordDecoder())).toMatch(
      /^json-schema \{"id":9007199254740993,.*"ts":1772366400123\}$/,
    );
  });
});

describe("Protobuf files that a registry knows by itself", () => {
  const schema = (fields: string) => ({
    "/schemas/ids/9": {
      schemaType: "PROTOBUF",
      schema: `syntax = "proto3"; import "confluent/meta.proto"; import "confluent/type/decimal.proto";
        import "google/type/date.proto"; message M { ${fields} }`,
    },
  });

  it("give decimals and dates", async () => {
    const fields = `confluent.type.Decimal price = 1 [(confluent.field_meta) = { params: [{ key: "scale", value: "2" }, { key: "}" }] }];
      google.type.Date day = 2;`;
    const value = framed(9, 0, 0x0a, 6, 0x0a, 2, 0x04, 0xe2, 0x18, 2, 0x12, 7, 0x08, 0xea, 0x0f, 0x10, 3, 0x18, 1);
    expect(await outcomeOf({ value }, decoderOver({}, schema(fields)))).toBe(
      'protobuf {"price":12.5,"day":"2026-03-01"}',
    );
  });

  it("and a type from any other is named", async () => {
    expect(await outcomeOf({ value: framed(9, 0) }, decoderOver({}, schema("acme.Gone gone = 1;")))).toMatch(
      /^schema: Schema 9 cannot be read as Protobuf: .*acme\.Gone/,
    );
  });
});

describe("JSON", () => {
  const enveloped = (field: object, payload: string): Buffer =>
    Buffer.from(
      `{"schema":${JSON.stringify({ type: "struct", fields: [{ field: "a", ...field }] })},"payload":{"a":${payload}}}`,
    );
  const decimal = { type: "bytes", name: "org.apache.kafka.connect.data.Decimal", parameters: { scale: "2" } };
  const named = (name: string) => ({ type: "int64", name });

  it.each([
    ["a decimal in base64 that looks like a number", decimal, '"1234"', "-26588.24"],
    ["a decimal as a number", decimal, "1234", "1234"],
    ["a timestamp near 1970", named("org.apache.kafka.connect.data.Timestamp"), "-1", '"1969-12-31T23:59:59.999Z"'],
    ["a date", named("org.apache.kafka.connect.data.Date"), "20513", '"2026-03-01"'],
    ["nanoseconds", named("io.debezium.time.NanoTimestamp"), "1772366400123456789", '"2026-03-01T12:00:00.123456789Z"'],
    ["PostgreSQL's infinity", named("io.debezium.time.MicroTimestamp"), "9223372036825200000", "9223372036825200000"],
    ["a time of day", named("io.debezium.time.MicroTime"), "5", "5"],
    ["a list", { type: "array", items: named("io.debezium.time.Date") }, "[0,null]", '["1970-01-01",null]'],
  ])("in Connect's envelope: %s", async (_name, field, payload, json) => {
    expect(await outcomeOf({ value: enveloped(field, payload) })).toBe(`connect-json {"a":${json}}`);
  });

  it.each([
    ['\uFEFF{"a":1}\r\n', 'json {"a":"1"}'],
    ['{"a":1,"a":2}', 'json {"a":"2"}'],
    ['{"schema":"public","a":1}', 'json {"schema":"public","a":"1"}'],
    ['{ "payload": {"a":1}, "schema": {} }', 'connect-json {"a":1}'],
    ["{oops", 'string "{oops"'],
    ["", 'string ""'],
  ])("%j", async (text, outcome) => {
    expect(await outcomeOf({ value: Buffer.from(text) })).toBe(outcome);
  });
});

describe("a value that cannot be decoded says why", () => {
  const order = encodedOne("avro orders");
  const avro = (type: unknown) => decoderOver({}, { "/schemas/ids/9": { schema: JSON.stringify(type) } });
  const endless = [0xfe, 0xff, 0xff, 0xff, 0xff, 0x7f];
  const withoutReference = Object.fromEntries(Object.entries(ANSWERS).filter(([path]) => !path.includes("customer")));

  it.each<[string, Buffer, RecordDecoder, RegExp]>([
    ["no registry", order, new RecordDecoder(), /^no-registry: /],
    ["an unknown id", framed(99, 2), decoderOver(), /^registry: There is no \/schemas\/ids\/99/],
    ["a missing reference", encodedOne("avro types"), decoderOver({}, withoutReference), /^registry: .*customer/],
    ["an unknown first byte", Buffer.from([3, 0, 1, 2]), decoderOver(), /^format: The value is binary/],
    ["Protobuf with no frame", encodedOne("protobuf orders", 1).subarray(6), decoderOver(), /^format: /],
    ["another format than the config's", order, decoderOver({ value: "protobuf" }), /^format: Schema 1 is Avro/],
    ["JSON among Avro", Buffer.from("{}"), decoderOver({ value: "avro" }), /^damaged: /],
    ["bytes to spare", Buffer.concat([order, Buffer.from([0])]), decoderOver(), /^damaged: /],
    ["a list of a million million", framed(9, ...endless), avro({ type: "array", items: "null" }), /^damaged: /],
    ["a map of a million million", framed(9, ...endless), avro({ type: "map", values: "int" }), /^damaged: /],
    ["a message that the file lacks", framed(5, 2, 10), decoderOver(), /^damaged: /],
    ["a field of another wire type", framed(5, 0, 0x0a, 2, 0x20, 1), decoderOver(), /^damaged: /],
    ["a string that overruns", framed(5, 0, 0x1a, 9, 0x61), decoderOver(), /^damaged: /],
  ])("%s", async (_name, value, decoder, outcome) => {
    expect(await outcomeOf({ value }, decoder)).toMatch(outcome);
  });

  it("Avro that is cut short anywhere", async () => {
    const [whole, decoder] = [encodedOne("avro types"), decoderOver()];
    for (let length = 5; length < whole.length; length++) {
      expect(await outcomeOf({ value: whole.subarray(0, length) }, decoder)).toMatch(/^damaged: /);
    }
  });

  it("whichever bytes are changed, it is decoded or has a remedy", async () => {
    const decoder = decoderOver();
    const samples = ["avro types", "protobuf types", "json-schema orders"].map((name) => encodedOne(name));
    for (const value of samples) expect(await outcomeOf({ value }, decoder)).not.toMatch(/^[\w-]+: /);
    const changes = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 6 });
    const property = fc.asyncProperty(fc.constantFrom(...samples), changes, async (sample, changed) => {
      const value = Buffer.from(sample);
      for (const [at, byte] of changed) value[at % value.length] = byte;
      const decoded = (await readingOf({ value }, decoder)).decoded("value");
      if (decoded?.ok) expect(JSON.parse(jsonOf(decoded.value))).toBeDefined();
      else expect(decoded?.problem.remedy).toMatch(/\.$/);
    });
    await fc.assert(property, { seed: 6, numRuns: 1000 });
  });
});

describe("a whole key", () => {
  const long = Buffer.from("0020000000000001", "hex");

  it.each<[string, Buffer, "auto" | "integer" | "string", string | null]>([
    ["a record of one field", encodedOne("avro keys"), "auto", String(FIRST_ID)],
    ["a record of several", encodedOne("avro orders"), "auto", null],
    ["an Avro string", encodedOne("avro string"), "auto", "k-1"],
    ["Connect's envelope", Buffer.from('{"schema":{"type":"int64"},"payload":5}'), "auto", "5"],
    ["a JSON object, as it is written", Buffer.from('{"id": 5}'), "auto", '{"id": 5}'],
    ["text with a control character", Buffer.from("a\x01b"), "auto", "a\x01b"],
    ["a binary integer", long, "integer", String(FIRST_ID)],
    ["a binary integer that nothing announces", long, "auto", null],
    ["text in braces with a control character", Buffer.from("{a\x01b}"), "auto", "{a\x01b}"],
    ["text where an integer is announced", Buffer.from("abc"), "integer", null],
    ["JSON that is not UTF-8 where text is announced", Buffer.from('"\xe9"', "latin1"), "string", null],
    ["text in quotes that are its own", Buffer.from('"k"'), "string", '"k"'],
  ])("%s", async (_name, key, format, text) => {
    const reading = await readingOf({ key }, decoderOver({ key: format }));
    expect(textOf(reading.at({ from: "key", field: null }))).toBe(text);
  });
});

it("keys that only look framed do not use up the calls that the values need", async () => {
  const asked: (number | string)[] = [];
  const missing = (id: number | string) => {
    asked.push(id);
    return Promise.resolve(gap("There is none.", "Register it."));
  };
  const decoder = new RecordDecoder(undefined, { byId: missing, byReference: ({ name }) => missing(name) });
  await decoder.prepare(Array.from({ length: 200 }, (_, index) => ({ key: framed(index + 1, 0), value: null })));
  const last = await readingOf({ key: framed(200, 0), value: framed(250, 0) }, decoder);
  expect(asked).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 250]);
  expect(last.problemAt({ from: "key", field: null })?.remedy).toContain("`kafka.keyFormat`");
});
