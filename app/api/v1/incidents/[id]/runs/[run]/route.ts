import { respond } from "@/app/_http/respond";
import { removeRun } from "@/lib/incidents/verbs/change";

export function DELETE(
  _request: Request,
  { params }: { params: Promise<{ id: string; run: string }> },
): Promise<Response> {
  return respond(async (ctx) => {
    const { id, run } = await params;
    return Response.json(await removeRun(ctx, id, run));
  });
}
