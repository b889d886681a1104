import { readJson } from "@/app/_http/body";
import { route } from "@/app/_http/respond";
import { addRun } from "@/lib/incidents/verbs/runs";

export const POST = route<"id">(async ({ ctx, request, id }) => addRun(ctx, id, await readJson(ctx, request)));
