import { readJson } from "@/app/_http/body";
import { respond, type IdRoute } from "@/app/_http/respond";
import { changeIncident } from "@/lib/service/incidents/change-incident";
import { getIncident } from "@/lib/service/incidents/get-incident";

export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => Response.json(await getIncident(ctx, (await params).id)));
}

export function PATCH(request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) =>
    Response.json(await changeIncident(ctx, (await params).id, await readJson(ctx, request))),
  );
}
