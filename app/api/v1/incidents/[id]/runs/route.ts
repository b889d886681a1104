import { readJson } from "@/app/_http/body";
import { route } from "@/app/_http/respond";
import { addRun } from "@/lib/incidents/verbs/change";

export const POST = route<"id">(async ({ ctx, request, id }) => addRun(ctx, id, await readJson(ctx, request)));
