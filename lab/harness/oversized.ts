import assert from "node:assert/strict";
import { order, PARTITIONS } from "./orders";
import type { Pipeline } from "./pipeline";

const LIMIT_BYTES = 100_000;

export const SMALL_MESSAGES: Record<string, string> = { "max.message.bytes": String(LIMIT_BYTES) };

/** Sends orders that a topic with `SMALL_MESSAGES` refuses, and returns their ids. */
export async function sendOversized(pipeline: Pipeline, count: number): Promise<string[]> {
  const fields = { customer: "x".repeat(LIMIT_BYTES) };
  const oversized = Array.from({ length: count }, (_, index) => order(index % PARTITIONS, { fields }));
  for (const one of oversized) await assert.rejects(pipeline.produce([one]), { type: "MESSAGE_TOO_LARGE" });
  return oversized.map(({ id }) => id);
}
