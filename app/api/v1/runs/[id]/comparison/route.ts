import { queryOf } from "@/app/_http/body";
import { respond, type IdRoute } from "@/app/_http/respond";
import { compareRun } from "@/lib/incidents/verbs/read";
import { ServiceError } from "@/lib/service/errors";

export function GET(request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => {
    const comparison = await compareRun(ctx, (await params).id, queryOf(request).with);
    if (comparison) return Response.json(comparison);
    throw new ServiceError("not-found", "This run repeats no finished run. Name an earlier one with ?with=ID.");
  });
}
