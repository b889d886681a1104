import type { Briefing } from "@/lib/model/briefing";
import { requireReader } from "../access";
import type { ServiceContext } from "../context";
import { dossierOf } from "./dossier";
import { findIncident } from "./find-incident";

export async function getIncidentBriefing(ctx: ServiceContext, id: string): Promise<Briefing> {
  await requireReader(ctx, { kind: "incident", id });
  return (await dossierOf(ctx, await findIncident(ctx, id))).briefing;
}
