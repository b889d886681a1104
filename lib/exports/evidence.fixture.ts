import type { Evidence } from "@/lib/model/evidence";

export function sampleEvidence(changes: Partial<Evidence> = {}): Evidence {
  return {
    id: "e1",
    source: "clickhouse",
    title: "Failed inserts",
    text: "SELECT token, code FROM inserts",
    startedAt: "2026-12-24T03:00:01.000Z",
    durationMs: 12,
    answeredBy: "node-1",
    live: false,
    error: null,
    columns: ["token", "code"],
    rows: [["orders-2-5-7", "27"]],
    rowCount: 1,
    truncated: false,
    ...changes,
  };
}
