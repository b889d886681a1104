import { readJson } from "@/app/_http/body";
import { created, route } from "@/app/_http/respond";
import { addNote } from "@/lib/incidents/verbs/change";

export const POST = route<"id">(async ({ ctx, request, id }) =>
  created(await addNote(ctx, id, await readJson(ctx, request))),
);
