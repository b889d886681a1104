import type { Briefing } from "@/lib/model/briefing";
import { requireReader } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { findIncident } from "@/lib/service/find-incident";
import { dossierOf } from "./dossier";

export async function getIncidentBriefing(ctx: ServiceContext, id: string): Promise<Briefing> {
  await requireReader(ctx, { kind: "incident", id });
  return (await dossierOf(ctx, await findIncident(ctx, id))).briefing;
}
