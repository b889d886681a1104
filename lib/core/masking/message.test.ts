import fc from "fast-check";
import { expect, test } from "vitest";
import { maskStatement } from "@/lib/pipelines/clickhouse/client/masking";
import { claimCells } from "@/lib/upstream/client/sql-claim";
import { BAD_RECORD, kindOfCause, SINK_NOT_CONNECTED, STATE_CONFLICT } from "../error-kinds";
import { Recorder } from "../evidence/recorder";
import { SourceError } from "../evidence/source-error";
import { causeIn, rootCauseOf } from "../evidence/stack-trace";
import { maskCell } from "./cells";
import { Mask } from "./mask";
import { maskMessage } from "./message";

const SEEDED = { seed: 4, numRuns: 500 };
const newMask = (): Mask => new Mask([{ from: "value", field: "card.number", column: "pan" }]);

const parseError = (quoted: string): string =>
  `Code: 27. DB::Exception: Cannot parse input: expected '"' before: '${quoted}': (while reading the value of key pan): (at row 2)\n: While executing ParallelParsingBlockInputFormat. (CANNOT_PARSE_INPUT_ASSERTION_FAILED) (version 26.7.2.1)`;

const ERRORS: ((quoted: string) => string)[] = [
  parseError,
  (quoted) =>
    `Code: 469. DB::Exception: Constraint \`c\` for table t is violated at row 1. Column values: pan = ${quoted}. (VIOLATED_CONSTRAINT) (version 26.7.2.1)`,
  (quoted) => `Code: 117. DB::Exception: Unknown element ${quoted}\n: more. (INCORRECT_DATA) (version 26.7.2.1)`,
  (quoted) =>
    `a.b.ConnectException: Exiting\n\tat a.B.c(B.java:1)\nCaused by: c.d.JsonParseException: Unrecognized token '${quoted}'`,
  (quoted) => `java.lang.RuntimeException: State MISMATCH for Struct{pan=${quoted}}`,
  (quoted) => `java.lang.RuntimeException: Connection to ClickHouse is not active. ${quoted}`,
  (quoted) => quoted,
];

// No error above has these letters or the digit 8, so any one of them that is left came from the value.
const TELLTALE = /[Zqé8]/;
const value = fc
  .array(fc.constantFrom("Z", "q", "é", "88", "ZZZ", "'", '"', "\\", "\n", " ", ". (", ")", ": ", "\\u005a", "`"), {
    maxLength: 12,
  })
  .map((parts) => parts.join(""));
const error = fc
  .tuple(fc.constantFrom(...ERRORS), value, fc.option(fc.nat(250)))
  .map(([wording, quoted, cut]) => wording(quoted).slice(0, cut ?? undefined));

test("no character of a quoted value is left, wherever the error is cut off", () => {
  fc.assert(
    fc.property(error, (text) => {
      expect(maskMessage(text) + causeIn(text, newMask()).replace(/\d+\.\d+\]$/, "")).not.toMatch(TELLTALE);
    }),
    SEEDED,
  );
});

test("the diagnosis reads the same from masked errors", () => {
  const read = (causes: string[]): unknown[] =>
    causes.map((cause) => [
      cause === "",
      causes.indexOf(cause),
      cause && causes.findIndex((other) => other !== "" && kindOfCause(other) === kindOfCause(cause)),
      [BAD_RECORD, STATE_CONFLICT, SINK_NOT_CONNECTED].map((pattern) => pattern.test(cause)),
    ]);
  fc.assert(
    fc.property(fc.array(error, { maxLength: 8 }), (texts) => {
      const mask = newMask();
      expect(read(texts.map((text) => causeIn(text, mask)))).toEqual(read(texts.map(rootCauseOf)));
    }),
    SEEDED,
  );
});

test("an error keeps its code, name, column and classes", () => {
  expect(
    maskMessage(`a.ConnectException: Exiting\n\tat a.B.c(B.java:1)\nCaused by: b.SinkException: ${parseError("4111")}`),
  ).toBe(
    "ConnectException [masked]\nCaused by: SinkException. Code: 27. Cannot parse (while reading the value of key pan) (CANNOT_PARSE_INPUT_ASSERTION_FAILED) [masked]",
  );
});

test("the recorder masks a failed call, and free text in a column that it was not told about", async () => {
  const recorder = new Recorder(
    new AbortController().signal,
    { callTimeoutMs: 60_000, runTimeoutMs: 60_000 },
    newMask(),
  );
  const call = { source: "clickhouse", title: "", text: "", address: "" } as const;
  await recorder.record(call, () =>
    Promise.resolve({ value: 0, columns: ["n", "new"], rows: [["12", "bad value Zz"]] }),
  );
  const failed = await recorder.record(call, () =>
    Promise.reject(new SourceError("ClickHouse answered CANNOT_PARSE_TEXT (6): string 'Zz'", "Mend it.")),
  );
  expect(recorder.evidence[0]?.rows).toEqual([["12", "[masked]"]]);
  expect(failed).toMatchObject({ reason: recorder.evidence[1]?.error, remedy: "Mend it." });
  expect(recorder.evidence[1]?.error).toMatch(/^ClickHouse answered CANNOT_PARSE_TEXT \(6\)\. [^Z]*$/);
});

test("of an upstream query's columns, only the ids are shown", () => {
  const columns = ["id", "pan"].map((name) => ({ name, unfit: null }));
  const identity = [{ from: "value", field: "id", column: "id" } as const];
  const rules = claimCells({ columns, rows: [] }, { kind: "ids", ids: [] }, identity);
  expect([maskCell("order 7", "id", rules), maskCell("4111", "pan", rules)]).toEqual(["order 7", "[masked]"]);
});

test.each([
  ["ALTER TABLE shop.t DELETE WHERE pan = 4111 OR part", "ALTER TABLE [masked] DELETE WHERE [masked]"],
  ["/* for Zz, drop */ DELETE FROM t -- Zz\nWHERE pan IN ('Z", "DELETE FROM [masked] WHERE [masked]"],
  ["ALTER TABLE t DROP PARTITION ('to Zz', 1)", "ALTER TABLE [masked] DROP PARTITION [masked]"],
  ["(UPDATE _row_exists = 0 WHERE pan = 'Zz')", "UPDATE [masked] WHERE [masked]"],
])("%s keeps only its keywords", (statement, shown) => {
  expect(maskStatement(statement)).toBe(shown);
});

test("a masked field covers the columns that it may be kept in, and expressions over them", () => {
  const mask = newMask();
  const covered = ["pan", "(toYYYYMM(ts), pan % 10)", "`card.number`", "card_number", "Number", "card"];
  expect([...covered, "span", "toYYYYMMDD(ts)", ""].filter((expression) => mask.covers(expression))).toEqual(covered);
});
