import { requireInvestigator } from "@/lib/service/access";
import { audit } from "@/lib/service/audit";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findIncident } from "@/lib/service/find-incident";
import { fields, oneOf, parseInput } from "@/lib/service/parse-input";
import { plural } from "@/lib/wording/count";

export const deleteIncidentSchema = fields("A deletion", {
  runs: oneOf("What becomes of its runs", ["keep", "delete"]).default("keep"),
});

/** With its notes and its links. */
export async function deleteIncident(ctx: ServiceContext, id: string, raw: unknown = {}): Promise<void> {
  requireInvestigator(ctx);
  const withRuns = parseInput(deleteIncidentSchema, raw).runs === "delete";
  await findIncident(ctx, id);
  if (withRuns && (await ctx.store.incidents.runs(id)).some(({ status }) => status === "running")) {
    throw new ServiceError("conflict", "One of its runs is still under way. Cancel that first.");
  }
  const runs = await ctx.store.deleter.incident(id, withRuns);
  await audit(
    ctx,
    "incident.delete",
    { kind: "incident", id },
    withRuns ? `With ${plural(runs, "run")}.` : "Its runs stay.",
  );
}
