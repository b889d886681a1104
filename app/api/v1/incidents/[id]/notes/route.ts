import { readJson } from "@/app/_http/body";
import { respond, type IdRoute } from "@/app/_http/respond";
import { addNote } from "@/lib/incidents/verbs/change";

export function POST(request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async (ctx) =>
    Response.json(await addNote(ctx, (await params).id, await readJson(ctx, request)), { status: 201 }),
  );
}
