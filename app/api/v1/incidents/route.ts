import { queryOf, readJson } from "@/app/_http/body";
import { respond } from "@/app/_http/respond";
import { openIncident } from "@/lib/incidents/verbs/change";
import { listIncidents } from "@/lib/incidents/verbs/read";

export function GET(request: Request): Promise<Response> {
  return respond(async (ctx) => Response.json({ incidents: await listIncidents(ctx, queryOf(request)) }));
}

export function POST(request: Request): Promise<Response> {
  return respond(async (ctx) => {
    const incident = await openIncident(ctx, await readJson(ctx, request));
    return Response.json(incident, { status: 201, headers: { Location: `/api/v1/incidents/${incident.id}` } });
  });
}
