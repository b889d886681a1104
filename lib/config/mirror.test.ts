import { expect, it } from "vitest";
import { parseConfig } from "./load";

const SINK = "consumer: { group: g }, sink: { connection: warehouse, database: shop, table: orders }";

function mirrorOf(mirror: string, kafka = "topic: orders", rest = "") {
  const text = `connections:
  primary: { kind: kafka, brokers: "a:9092" }
  standby: { kind: kafka, brokers: "b:9092" }
  warehouse: { kind: clickhouse, url: "http://127.0.0.1:8123" }
pipelines:
  orders: { kafka: { connection: primary, ${kafka} }, mirror: { ${mirror} }, ${rest} }`;
  return parseConfig(text, "rowtrace.yaml", {}).pipelines.get("orders")?.mirror;
}

it("needs only the other cluster and the source's alias", () => {
  expect(mirrorOf("to: standby, sourceAlias: A")).toEqual({
    ...{ direction: "out", connection: { brokers: ["b:9092"] }, sourceAlias: "A", targetAlias: null },
    ...{ naming: "default", separator: ".", groups: null },
  });
});

it("takes a copy by its prefix or by identity naming, and one group without brackets", () => {
  const prefixed = mirrorOf("from: standby, sourceAlias: A, separator: _, groups: billing", "topic: A_orders", SINK);
  expect(prefixed).toMatchObject({ direction: "in", groups: ["billing"] });
  expect(mirrorOf("from: standby, sourceAlias: A, naming: identity", "topic: orders", SINK)?.naming).toBe("identity");
});

it.each<[Parameters<typeof mirrorOf>, string]>([
  [["sourceAlias: A"], "Add to: standby"],
  [["to: standby"], "Add sourceAlias: A"],
  [["to: standby, from: standby, sourceAlias: A"], "not both"],
  [["to: primary, sourceAlias: A"], "other cluster"],
  [["to: warehouse, sourceAlias: A"], "a kafka one is needed"],
  [["to: standby, sourceAlias: A, naming: same"], "default or identity"],
  [["to: standby, sourceAlias: A->B"], "letters, digits"],
  [["to: standby, sourceAlias: A, groups: []"], "This list is empty"],
  [["to: standby, sourceAlias: A", ""], "Add topic: orders"],
  [["from: standby, sourceAlias: A", "topic: A.orders"], "Add sink"],
  [["from: standby, sourceAlias: A", "topic: orders", SINK], "naming: identity"],
])("%j is refused with the fix", (parts, fix) => {
  expect(() => mirrorOf(...parts)).toThrow(fix);
});
