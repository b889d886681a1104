import { respond, type IdRoute } from "@/app/_http/respond";
import { listJourneys } from "@/lib/runs/verbs/list-runs";

export function GET(request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) => {
    const { bucket, search, page, limit, sort, order } = Object.fromEntries(new URL(request.url).searchParams);
    const number = (text: string | undefined): number | undefined => (text === undefined ? undefined : Number(text));
    const query = { bucket, search, sort, order, page: number(page), limit: number(limit) };
    return Response.json(await listJourneys(ctx, (await params).id, query));
  });
}
