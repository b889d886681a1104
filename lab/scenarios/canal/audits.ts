import fs from "node:fs";
import { z } from "zod";
import { labPath } from "../../paths";
import type { CanalPipeline } from "./pipeline";

const planSchema = z.object({ plan: z.object({ records: z.array(z.object({ id: z.string() })) }) });

/** The recovery plan of a case must list the id of every lost row, once, and no other. */
export function auditLostIds({ names }: CanalPipeline, caseName: string, lost: string[]): string[] {
  const result: unknown = JSON.parse(
    fs.readFileSync(labPath("scenarios", names.topic, caseName, "result.json"), "utf8"),
  );
  const parsed = planSchema.safeParse(result);
  if (!parsed.success) return ["plan.records: expected the lost rows with their ids"];
  const listed = parsed.data.plan.records.map(({ id }) => id);
  const wrong = [...lost.filter((id) => !listed.includes(id)), ...listed.filter((id) => !lost.includes(id))];
  if (wrong.length === 0 && listed.length === lost.length) return [];
  return [`plan.records: expected ${lost.length} ids, got ${listed.length}; wrong: ${wrong.slice(0, 10).join(", ")}`];
}

export function auditAdapterOnlyRead({ adapter }: CanalPipeline): string[] {
  const writes = adapter.requests().filter((request) => !request.startsWith("GET "));
  return writes.map((request) => `the adapter was sent ${request}`);
}
