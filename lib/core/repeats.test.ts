import { expect, it } from "vitest";
import { standInFor } from "@/lib/pipelines/clickhouse/classify/plain-records";
import { withoutRepeats } from "./repeats";

const good = standInFor(0, { start: 0n, end: 1n, firstMs: 5000, lastMs: 5000 });
const bad = { ...good, id: "7", digest: 1, misfit: { column: "amount", problem: "It does not fit." } };

it.each([
  ["the bad one's replay", 60_000, 1],
  ["another event of the same send", 2, 2],
])("takes a sound record with a bad one's id and time for %s", (_, laterMs, rows) => {
  const later = { ...good, id: "7", digest: 2, timestampMs: bad.timestampMs + laterMs };
  expect(withoutRepeats([bad, later])).toHaveLength(rows);
});
