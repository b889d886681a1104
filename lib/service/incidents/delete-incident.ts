import { plural } from "@/lib/wording/count";
import { requireInvestigator } from "../access";
import { audit } from "../audit";
import type { ServiceContext } from "../context";
import { ServiceError } from "../errors";
import { fields, oneOf, parseInput } from "../parse-input";
import { findIncident } from "./find-incident";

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
