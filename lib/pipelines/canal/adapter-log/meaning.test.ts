import { describe, expect, test } from "vitest";
import { fileOf, INCIDENT, instant, line, Lines, QUESTION, read, refusal, works } from "./log.fixture";
import { readLogs } from "./read-logs";

test("the incident's log gives the mapping error, the acknowledged batches and the bulk", async () => {
  const log = await read(INCIDENT);
  const span = { firstMs: instant("08:10:00"), lastMs: instant("09:59:59") };
  const seen = { before: 2, during: 4, after: 0, ...span };
  const text =
    "object mapping for [studentJson] tried to parse field [studentJson] as object, but found a concrete value";
  expect(log.causes).toEqual([{ type: "mapper_parsing_exception", field: "studentJson", text, seen }]);
  expect(log.events.acknowledged).toEqual({ before: 1, during: 3, after: 0, ...span });
  const fullAtMs = instant("09:30:00");
  expect(log.bulk).toEqual({ ...span, attempts: 6, batches: 4, fullAtMs, actions: null, endedAtMs: null });
});

test("times are read in the zone given", async () => {
  const { events } = await readLogs([fileOf(INCIDENT)], { ...QUESTION, timezone: "UTC" });
  expect(events.acknowledged).toMatchObject({ during: 0, after: 4, firstMs: Date.parse("2026-12-24T08:10:00Z") });
});

test.each([
  ["08:59:59", "before"],
  ["09:00:00", "during"],
  ["10:00:59", "during"],
  ["10:01:00", "after"],
])("a line at %s is %s the window", async (time, phase) => {
  expect((await read(works.givesUp(time))).events.acknowledged).toMatchObject({ [phase]: 1 });
});

test.each([
  [
    refusal("mapper_parsing_exception", "failed to parse field [a.b] of type [long]"),
    "mapper_parsing_exception",
    "a.b",
  ],
  [refusal("document_parsing_exception", "[1:9] failed to parse field [at]"), "document_parsing_exception", "at"],
  [
    refusal("strict_dynamic_mapping_exception", "mapping set to strict, dynamic introduction of [x] within [_doc]"),
    "strict_dynamic_mapping_exception",
    "x",
  ],
  ["MapperParsingException[Field [_id] is a metadata field]", "MapperParsingException", "_id"],
  [refusal("es_rejected_execution_exception", "rejected execution"), "es_rejected_execution_exception", null],
])("%s has its type and field", async (error, type, field) => {
  expect((await read(works.fails("09:10:00", error))).causes).toMatchObject([{ type, field }]);
});

test("Spring Boot's layout is read, and an error with no message takes its exception's", async () => {
  const at = "2026-12-24 09:10:00.000 ERROR 7153 --- [       Thread-4] c.a.o.c.a.l.l.CanalAdapterKafkaWorker    : ";
  const log = await read(
    `${at}null\n\njava.lang.NullPointerException: null\n\tat a.B.c(B.java:1)\n${at}null Error sync but ACK!`,
  );
  expect(log).toMatchObject({ causes: [{ type: "NullPointerException" }], events: { acknowledged: { during: 1 } } });
});

test("a row that quotes the adapter's phrases is only a row", async () => {
  const phrases = "ES sync commit error Error sync but ACK!";
  const row = { destination: "Paris", note: phrases, more: works.givesUp("09:10:00") };
  const log = await read(works.message("09:10:00", row) + works.failsFull("09:11:00", `{note=x\n${phrases}\n}`));
  expect(log.events.acknowledged).toBeUndefined();
  expect(log).toMatchObject({ events: { failure: { during: 1 } }, otherDestinations: [] });
  expect(JSON.stringify(log)).not.toContain("note");
});

describe("in a log of several pipelines", () => {
  const others = [
    ["destination", new Lines("users")],
    ["destination that writes the same index", new Lines("users", "works")],
    ["index", new Lines("works", "users")],
  ] as const;

  test.each(others)("the failures of another %s are left out", async (_, other) => {
    const theirs = other.lostBatch("09:10:00") + other.failsFull("09:11:00") + other.givesUp("09:11:00");
    const log = await read(works.message("09:05:00") + theirs + works.lostBatch("09:20:00"));
    const firstMs = instant("09:20:00");
    expect(log.events).toMatchObject({ failure: { during: 2, firstMs }, acknowledged: { during: 1, firstMs } });
  });

  test("two destinations that fail at once are told apart by their threads", async () => {
    const users = new Lines("users");
    const subscribed = users.poll("08:00:00", "INFO", "====> Subscribe destination: users succeed <====");
    const [at, then] = ["09:10:00", "09:10:01"];
    const mixed = works.fails(at) + users.fails(at) + works.givesUp(at) + works.fails(then) + users.givesUp(then);
    const { events } = await read(works.start("08:00:00") + subscribed + mixed);
    expect(events.acknowledged).toMatchObject({ during: 1, lastMs: instant(at) });
  });

  test("a batch with rows for two indexes counts", async () => {
    const log = await read(works.message("09:10:00") + new Lines("works", "users").fails("09:10:00"));
    expect(log.events.failure?.during).toBe(1);
  });
});

describe("a growing bulk", () => {
  const badDate = (id: number): string =>
    refusal("mapper_parsing_exception", `failed to parse field [at] of type [date] in document with id '${id}'`);
  const busy = refusal("es_rejected_execution_exception", "rejected");
  const [first, second] = [works.lostBatch("09:10:00"), works.lostBatch("09:20:00")];
  const request = (time: string, actions: number): string => {
    const body = '{"index":{"_index":"works","_id":"1"}}\n{"id":1}\n'.repeat(actions);
    return works.worker(time, "TRACE", `curl -iX POST 'http://es:9200/_bulk?timeout=1m' -d '${body}'`, "tracer");
  };

  test.each([
    ["the retries of one batch", first],
    ["a restart in between", first + works.start("09:15:00") + second],
    ["a success in between", first + works.message("09:15:00") + second],
    ["two documents", works.lostBatch("09:10:00", badDate(1)) + works.lostBatch("09:20:00", badDate(2))],
    ["a busy index", works.lostBatch("09:10:00", busy) + works.lostBatch("09:20:00", busy)],
    ["requests of one size", request("09:10:00", 2) + first + request("09:20:00", 2) + second],
  ])("is not seen in %s", async (_, text) => {
    expect((await read(text)).bulk).toBeNull();
  });

  test("is measured where the requests are logged", async () => {
    const { bulk } = await read(request("09:10:00", 2) + first + request("09:20:00", 7) + second);
    expect(bulk?.actions).toEqual({ first: 2, last: 7 });
  });

  test("is followed through a log that was rotated at any entry", async () => {
    const entries = (INCIDENT + works.start("11:00:00")).split(/^(?=2026)/m);
    const { bulk } = await read(entries.join(""));
    expect(bulk).toMatchObject({ attempts: 6, endedAtMs: instant("11:00:00") });
    for (let turn = 1; turn < entries.length; turn++) {
      expect((await read(entries.slice(turn).join(""), entries.slice(0, turn).join(""))).bulk).toEqual(bulk);
    }
  });

  test("is not made of two adapters' batches", async () => {
    const later = works.poll("11:00:00", "INFO", "idle");
    expect((await read(first + later, second + later)).bulk).toBeNull();
  });

  test("ends at a restart, and the one nearest to the window is kept", async () => {
    const old = works.lostBatch("07:00:00").repeat(9) + works.start("07:30:00");
    const { bulk } = await read(old + first + second + works.start("09:30:00"));
    expect(bulk).toMatchObject({ firstMs: instant("09:10:00"), endedAtMs: instant("09:30:00") });
  });
});

test("a failed load counts until the next start before the window", async () => {
  const failed = works.start("07:00:00", "failed");
  expect((await read(failed + works.start("09:30:00"))).notLoadedAtMs).toBe(instant("07:00:00"));
  expect((await read(works.start("08:00:00"), failed)).notLoadedAtMs).toBeNull();
});

test("files add up in any order, and a repeated one counts once", async () => {
  const [older, newer] = [works.lostBatch("07:00:00"), works.lostBatch("09:10:00")];
  const log = await read(newer, older, newer);
  expect(log.events.acknowledged).toMatchObject({ before: 1, during: 1, firstMs: instant("07:00:00") });
  expect(log.files.map(({ repeated }) => repeated)).toEqual([false, false, true]);
});

test("the lines that two copies of a growing log share count once", async () => {
  const [first, shared, last] = ["09:10:00", "09:20:00", "09:30:00"].map((time) => works.lostBatch(time));
  const log = await read(`${first}${shared}`, `${shared}${last}`, `${shared}`);
  expect(log.events.acknowledged).toMatchObject({ during: 3 });
});

test("the summary stays small, and old errors do not crowd out the window's", async () => {
  const old = Array.from({ length: 2000 }, (_, n) => {
    const error = refusal("mapper_parsing_exception", `failed to parse field [f${n}]`);
    return line("07:00:00", `thread-${n}`, "ERROR", "a.AdapterProcessor", `ES sync commit error ${error}`);
  });
  const log = await read(old.join("") + INCIDENT);
  expect(log.causes).toHaveLength(20);
  expect(log.causes[0]?.field).toBe("studentJson");
  expect(log.events.failure).toMatchObject({ before: 2002, during: 4 });
  expect(JSON.stringify(log).length).toBeLessThan(20_000);
});
