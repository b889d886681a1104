import { z } from "zod";
import type { FieldMapping } from "@/lib/model/pipeline";
import type { Run } from "@/lib/model/run";

type LaterParts = "journeys" | "triage" | "plan";

const mappingSchema = z.object({ from: z.enum(["key", "value"]), field: z.string().nullable(), column: z.string() });
const scopeSchema = z.object({ identity: z.array(mappingSchema).min(1) });

/** A run stored by an earlier version lacks some parts, and being frozen it cannot be migrated. */
export function parseStoredRun(json: string): Run {
  const run = JSON.parse(json) as Omit<Run, LaterParts> & Partial<Pick<Run, LaterParts>>;
  return { ...run, journeys: run.journeys ?? null, triage: run.triage ?? null, plan: run.plan ?? null };
}

/** The scope is checked, since a recording can hold anything there. */
export function identityIn(scope: unknown): FieldMapping[] | null {
  return scopeSchema.safeParse(scope).data?.identity ?? null;
}
