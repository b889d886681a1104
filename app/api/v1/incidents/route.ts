import { queryOf, readJson } from "@/app/_http/body";
import { route } from "@/app/_http/respond";
import { openIncident } from "@/lib/incidents/verbs/change";
import { listIncidents } from "@/lib/incidents/verbs/read";

export const GET = route(async ({ ctx, request }) => ({ incidents: await listIncidents(ctx, queryOf(request)) }));

export const POST = route(async ({ ctx, request }) => {
  const incident = await openIncident(ctx, await readJson(ctx, request));
  return Response.json(incident, { status: 201, headers: { Location: `/api/v1/incidents/${incident.id}` } });
});
