import { expect } from "vitest";
import type { Pipeline } from "@/lab";
import { parseConfig } from "@/lib/config/load";
import { riskReviewSchema } from "@/lib/model/risk";
import { reviewRisks } from "@/lib/pipelines/clickhouse/risks/review";
import { configFor, PIPELINE_ID, type ConfigChanges } from "./config";

/** The checks that are not clear. */
export async function review(subject: Pipeline, changes?: ConfigChanges): Promise<Record<string, string>> {
  const pipeline = parseConfig(configFor(subject, changes), "rowtrace.yaml", {}).pipelines.get(PIPELINE_ID);
  if (!pipeline) throw new Error("The config has no pipeline.");
  const { checks, evidence } = riskReviewSchema.parse(await reviewRisks(pipeline, new AbortController().signal));
  expect(evidence.map(({ id }) => id)).toEqual(expect.arrayContaining(checks.flatMap((check) => check.evidence)));
  return Object.fromEntries(
    checks.filter(({ status }) => status !== "clear").map(({ rule, status }) => [rule, status]),
  );
}
