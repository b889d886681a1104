import { respond, type IdRoute } from "@/app/_http/respond";
import { serverContext } from "@/lib/service/context";
import { getRunWith } from "@/lib/service/get-run-with";

export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async () => {
    const run = await getRunWith(await serverContext(), (await params).id, "triage");
    return Response.json(run.triage);
  });
}
