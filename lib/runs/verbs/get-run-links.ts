import type { RunLinks } from "@/lib/model/incident";
import { requireReader } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { findRun } from "@/lib/service/find-run";

export async function getRunLinks(ctx: ServiceContext, id: string): Promise<RunLinks> {
  const actor = await requireReader(ctx, { kind: "run", id });
  await findRun(ctx, id);
  if (actor.kind === "link" && actor.share.subject.kind === "run") return { incident: null, repeats: null };
  const incident = await ctx.store.incidents.holding(id);
  const [earlier] = await ctx.store.runs.ancestors(id);
  return { incident: incident && { id: incident.id, title: incident.title }, repeats: earlier?.id ?? null };
}
