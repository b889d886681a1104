import type { IncidentHeader } from "@/lib/model/incident";
import type { ServiceContext } from "./context";
import { ServiceError } from "./errors";

export async function findIncident(
  ctx: ServiceContext,
  id: string,
  field: string | null = null,
): Promise<IncidentHeader> {
  const incident = await ctx.store.incidents.header(id);
  if (!incident) throw new ServiceError("not-found", `There is no incident "${id}".`, field);
  return incident;
}
