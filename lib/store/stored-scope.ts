import { z } from "zod";
import { edgesSchema, type Edges } from "@/lib/model/edges";
import type { FieldMapping } from "@/lib/model/pipeline";

const mappingSchema = z.object({ from: z.enum(["key", "value"]), field: z.string().nullable(), column: z.string() });
const scopeSchema = z.object({ identity: z.array(mappingSchema).min(1) });

/** The scope is checked, since a recording can hold anything there. */
export function identityIn(scope: unknown): FieldMapping[] | null {
  return scopeSchema.safeParse(scope).data?.identity ?? null;
}

export function edgesIn(scope: unknown): Edges | undefined {
  return z.object({ edges: edgesSchema }).safeParse(scope).data?.edges;
}
