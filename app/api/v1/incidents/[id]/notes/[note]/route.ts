import { route } from "@/app/_http/respond";
import { deleteNote } from "@/lib/incidents/verbs/change";

export const DELETE = route<"id" | "note">(async ({ ctx, id, note }) => {
  await deleteNote(ctx, id, note);
  return new Response(null, { status: 204 });
});
