import { readJson } from "@/app/_http/body";
import { respond, type IdRoute } from "@/app/_http/respond";
import { createShare, listShares } from "@/lib/access/verbs/grants";

export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) =>
    Response.json({ shares: await listShares(ctx, { kind: "incident", id: (await params).id }) }),
  );
}

export function POST(request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) =>
    Response.json(await createShare(ctx, { kind: "incident", id: (await params).id }, await readJson(ctx, request)), {
      status: 201,
    }),
  );
}
