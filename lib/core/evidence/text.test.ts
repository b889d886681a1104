import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { partitionNamedIn } from "@/lib/pipelines/clickhouse/client/removals";
import { identifier, sql } from "@/lib/pipelines/clickhouse/client/sql";
import { disclosable } from "@/lib/pipelines/clickhouse/writers/connect/client/config-secrets";
import { shellCommand } from "@/lib/wording/shell";
import { Redactor } from "./redaction";
import { rootCauseOf } from "./stack-trace";

describe("text from outside stays text", () => {
  it("in SQL", () => {
    expect(sql`SELECT ${identifier("a`b\\")} WHERE x IN (${["it's\\", "a\nb", 2n ** 63n]})`.text).toBe(
      "SELECT `a\\`b\\\\` WHERE x IN ('it\\'s\\\\', 'a\\x0ab', 9223372036854775808)",
    );
  });

  it("in a copied command", () => {
    const words = ["a b", "$(echo no)", "it's", "`x`", "", "*", "a\nb"];
    const printed = execFileSync("sh", ["-c", shellCommand("printf", "%s|", ...words)], { encoding: "utf8" });
    expect(printed).toBe(`${words.join("|")}|`);
  });
});

describe("secrets", () => {
  it.each([
    ["jdbc:ch://db?user=a&password=hunter2&x=1", "jdbc:ch://db?user=a&password=[hidden]&x=1"],
    ['required username="a" password="two words";', 'required username="a" password="[hidden]";'],
    ['{"api_key": "abc"}', '{"api_key": "[hidden]"}'],
    ["https://me:p@ss@db:8443/x", "https://me:[hidden]@db:8443/x"],
    ["Authorization: Basic YTpi", "Authorization: Basic [hidden]"],
    ["Authentication failed: password is incorrect", "Authentication failed: password is incorrect"],
  ])("%s", (text, cleaned) => {
    const redactor = new Redactor();
    expect(redactor.clean(text)).toBe(cleaned);
    expect(redactor.clean(cleaned)).toBe(cleaned);
  });

  it("of a connector are hidden in its config and then wherever they turn up", () => {
    const redactor = new Redactor();
    const rows = disclosable({ topics: "orders", password: "s3 cr/t", "some.plugin.option": "maybe" }, redactor);
    expect(rows).toEqual([
      ["password", "[hidden]"],
      ["some.plugin.option", "[hidden]"],
      ["topics", "orders"],
    ]);
    expect(redactor.clean("login as s3 cr/t or s3%20cr%2Ft")).toBe("login as [hidden] or [hidden]");
  });

  it("under an innocent key are removed from traces too, but ordinary settings are not", () => {
    const redactor = new Redactor();
    disclosable(
      { topics: "orders-2026", "x.login": "Tr0ub4dor&3", "x.mode": "best_effort", "x.name": "orders-2026" },
      redactor,
    );
    expect(redactor.clean("Tr0ub4dor&3 best_effort orders-2026")).toBe("[hidden] best_effort orders-2026");
  });
});

it.each([
  [
    "a.ConnectException: Exiting\n\tat x\nCaused by: b.Wrapper: outer\nCaused by: com.fasterxml.JsonParseException: bad\n\tat y",
    "JsonParseException: bad",
  ],
  [
    `x\nCaused by: e: Code: 27. DB::Exception: Cannot parse input: expected '"' before: 'a","b":1}': (while reading the value of key n): (at row 2)\n: more\nCaused by: java.io.IOException: 400`,
    `Code: 27. Cannot parse input: expected '"' (while reading the value of key n) (at row 2)`,
  ],
])("finds the root cause in a trace (%#)", (trace, cause) => {
  expect(rootCauseOf(trace)).toBe(cause);
});

it.each([
  ["ALTER TABLE t DROP PARTITION 20261224", "20261224"],
  ["ALTER TABLE t DROP PARTITION '2026-12-24'", "20261224"],
  ["ALTER TABLE t DROP PARTITION ID 'ab12'", "ab12"],
  ["ALTER TABLE t DROP PARTITION '42'", null],
  ["ALTER TABLE t DROP PARTITION (1, 2)", null],
  ["ALTER TABLE t DROP PARTITION 1, DROP PARTITION 2", null],
  ["TRUNCATE TABLE t", null],
])("reads the partition of %s", (statement, id) => {
  expect(partitionNamedIn(statement)).toBe(id);
});
