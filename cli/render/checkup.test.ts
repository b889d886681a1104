import { expect, test } from "vitest";
import type { Check, PipelineCheckup } from "@/lib/model/checkup";
import { renderCheckup } from "./checkup";
import { styleFor } from "./layout";

function pipeline(id: string, status: Check["status"], topic?: string): PipelineCheckup {
  const issues = status === "ok" ? [] : [1];
  const check = { id: "kafka.records", system: "Kafka", title: "Records", status, detail: "", issues, evidence: [] };
  return { pipeline: id, topic, timezone: "UTC", checks: [check], horizons: [], evidence: [] };
}

function printed(...pipelines: PipelineCheckup[]): string {
  const issues = [{ number: 1, severity: "problem" as const, cause: "Denied.", fix: "Allow it.", pipelines: ["b"] }];
  const store = { opens: true, location: "data" };
  const checkup = { checkedAt: "2026-12-24T03:00:00.000Z", ok: false, store, issues, grants: [], pipelines };
  return renderCheckup({ schemaVersion: 1, ...checkup }, styleFor({}, {}));
}

test("several pipelines get a line each, and then the issues", () => {
  const text = printed(pipeline("a", "ok"), pipeline("b", "ok", "x"), pipeline("b", "problem", "y"));
  expect(text).toMatch(/^✓ a: 1 of 1 check passed\.\n✗ b: 1 of 2 checks passed\. See \[1\]\.\n.*--pipeline.*Denied/s);
  expect(text).not.toContain("Records");
});

test("one pipeline gets every check, however many topics it has", () => {
  expect(printed(pipeline("b", "ok", "x"), pipeline("b", "problem", "y")).match(/Records/g)).toHaveLength(2);
});
