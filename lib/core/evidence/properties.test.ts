import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "@/lib/input/errors";
import type { HttpUpstream } from "@/lib/model/pipeline";
import { lifetimeMs } from "@/lib/model/ttl";
import { mappingsSchema, shapeOf } from "@/lib/pipelines/canal/client/mapping";
import { grantAskedFor, spelled } from "@/lib/pipelines/clickhouse/client/grants";
import { identifier } from "@/lib/pipelines/clickhouse/client/sql";
import { LISTS, STATUSES } from "@/lib/pipelines/clickhouse/writers/connect/client/api";
import { countFromAnswer, idsFromAnswer } from "@/lib/upstream/client/http-claim";
import { fillWindow, splitStatement } from "@/lib/upstream/client/placeholders";
import { retryAfterMs } from "../net/http-request";
import { SourceError } from "./source-error";
import { rootCauseOf } from "./stack-trace";

const SEEDED = { seed: 1, numRuns: 300 };

const madeOf = (...pieces: string[]): fc.Arbitrary<string> =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(""));

/** JSON in which the keys that a reader looks for turn up anywhere, with any kind of value. */
const jsonWith = (...keys: string[]): fc.Arbitrary<unknown> =>
  fc.anything({
    key: fc.constantFrom(...keys),
    values: [fc.constantFrom<unknown>(null, true, 7, "7", "")],
    maxKeys: 3,
  });

test("Retry-After gives the same wait in seconds and in each of HTTP's dates", () => {
  const property = fc.property(fc.integer({ min: 1e9, max: 2e9 }), fc.nat(100_000), (nowS, waitS) => {
    const date = new Date(1000 * (nowS + waitS)).toUTCString();
    const [weekday = "", day = "", month = "", year = "", time = ""] = date.split(/,? /);
    const asctime = `${weekday} ${month} ${day.replace(/^0/, " ")} ${time} ${year}`;
    for (const value of [String(waitS), date, asctime, `Sunday, ${day}-${month}-${year.slice(2)} ${time} GMT`]) {
      expect(retryAfterMs(new Headers({ "retry-after": value }), 1000 * nowS), value).toBe(1000 * waitS);
    }
  });
  fc.assert(property, SEEDED);
});

test("any Retry-After gives a wait that is not negative, or none", () => {
  const value = madeOf("Sun, ", "06 Nov 1994 ", "99:99:99 ", "08:49:37 ", "GMT", "-", "9", ".", "e", "Infinity");
  const property = fc.property(value, value, (retry, date) => {
    const ms = retryAfterMs(new Headers({ "retry-after": retry, date })) ?? 0;
    return Number.isSafeInteger(ms) && ms >= 0;
  });
  fc.assert(property, SEEDED);
});

const inner = madeOf(":from", ":to_ms", ";", " ", "a", "--", "$", "#");
test.each([
  [
    "postgres",
    ["'_'", "'_''_'", "'_\\'", "E'\\'_'", '"_"', "$q$ _ $q$", "-- _\n", "/* _ */", "/* /* _ */ _ */", "x::from"],
  ],
  ["mysql", ["'_'", "'_''_'", "'\\'_'", '"\\"_"', "`_`", "-- _\n", "# _\n", "/* _ */", "/* /* _ */"]],
] as const)("in %s, a placeholder or a semicolon counts only outside strings, names and comments", (kind, shapes) => {
  const opaque = fc
    .tuple(fc.constantFrom<string>(...shapes), inner)
    .map(([shape, text]) => shape.split("_").join(text));
  const property = fc.property(fc.array(fc.oneof(opaque, fc.constant(":from"))), (parts) => {
    const query = `SELECT ${parts.join(" ")} 1`;
    const filled = fillWindow(query, kind, { from: "FROM", to: "TO" }, (instant) => instant);
    expect(filled).toBe(`SELECT ${parts.map((part) => (part === ":from" ? "FROM" : part)).join(" ")} 1`);
    expect(splitStatement(`${query}; DROP`, kind)).toEqual({ statement: query, rest: "DROP" });
  });
  fc.assert(property, SEEDED);
});

test("any JSON from upstream gives a count, ids or a refusal", () => {
  const identity = [{ from: "value" as const, field: "id", column: "id" }];
  const json = jsonWith("id", "total", "next", "error", "isLosslessNumber", "value", "toString", "__proto__");
  const property = fc.property(json, fc.constantFrom(null, "id", "id.id"), (document, field) => {
    const answer = { contentType: "application/json", body: JSON.stringify(document), remarks: [] };
    const source = { field, idColumn: null } as HttpUpstream;
    for (const read of [
      () => [countFromAnswer(answer, source)],
      () => idsFromAnswer(answer, source, identity).flat(),
    ]) {
      try {
        for (const value of read()) expect(answer.body).toContain(String(value));
      } catch (error) {
        if (!(error instanceof SourceError || error instanceof InputError)) throw error;
      }
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 1000 });
});

test("any JSON from Connect or from an index is read or refused, and breaks neither reader", () => {
  const connect = jsonWith("connector", "connectors", "tasks", "state", "status", "id", "info", "config", "name");
  const mappings = jsonWith("properties", "_doc", "type", "enabled", "_source", "_routing", "required", "__proto__");
  const property = fc.property(connect, mappings, (answer, mapping) => {
    for (const { schema } of Object.values(LISTS)) {
      for (const { name } of schema.safeParse(answer).data ?? []) expect(name).toBeTypeOf("string");
    }
    for (const schema of Object.values(STATUSES)) {
      expect(schema.safeParse(answer).data?.connector.state ?? "").toBeTypeOf("string");
    }
    const { data } = mappingsSchema.safeParse({ works: { mappings: mapping } });
    if (data) expect(shapeOf(data).indices).toEqual(["works"]);
  });
  fc.assert(property, SEEDED);
});

test("a trace's root cause is ClickHouse's one line, whatever wraps it", () => {
  const wrapping = madeOf("Caused by: a.b.Failure: no\n", "\tat a.b.C.d(C.java:1)\r\n", "\t... 12 more\n", "\n");
  const property = fc.property(wrapping, wrapping, fc.nat(999), (before, after, code) => {
    const said = `Caused by: a.b.Failure: Code: ${code}. DB::Exception: Refused. (REFUSED) (version 25.1.1)\n`;
    expect(rootCauseOf(before + said + after)).toBe(`Code: ${code}. Refused. (REFUSED)`);
  });
  fc.assert(property, SEEDED);
});

test("a denial gives the grant on its table, whatever that is called", () => {
  const property = fc.property(madeOf("a", "`", "\\", '"', ".", " ON ", "(", "é"), (name) => {
    const denial = `it's necessary to have the grant SELECT(id, ts) ON shop.${identifier(name).text}. (ACCESS_DENIED)`;
    expect(grantAskedFor(denial, "me")).toBe(`\`GRANT SELECT ON shop.${spelled(name)} TO me\``);
  });
  fc.assert(property, SEEDED);
});

test("a TTL's lifetime is its shortest rule's", () => {
  const units = Object.entries({ Second: 1e3, Hour: 36e5, Day: 864e5, Week: 6048e5 });
  const property = fc.property(fc.array(fc.tuple(fc.nat(400), fc.constantFrom(...units))), (rules) => {
    const ttl = rules.map(([count, [unit]]) => `event_date + toInterval${unit}(${count})`).join(", ");
    expect(lifetimeMs(ttl) ?? Infinity).toBe(Math.min(...rules.map(([count, [, ms]]) => count * ms)));
  });
  fc.assert(property, SEEDED);
});
