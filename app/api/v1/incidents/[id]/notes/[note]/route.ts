import { respond } from "@/app/_http/respond";
import { deleteNote } from "@/lib/incidents/verbs/change";

export function DELETE(
  _request: Request,
  { params }: { params: Promise<{ id: string; note: string }> },
): Promise<Response> {
  return respond(async (ctx) => {
    const { id, note } = await params;
    await deleteNote(ctx, id, note);
    return new Response(null, { status: 204 });
  });
}
