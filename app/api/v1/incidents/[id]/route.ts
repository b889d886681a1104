import { queryOf, readJson } from "@/app/_http/body";
import { route } from "@/app/_http/respond";
import { changeIncident, deleteIncident } from "@/lib/incidents/verbs/change";
import { getIncident } from "@/lib/incidents/verbs/read";

export const GET = route<"id">(({ ctx, id }) => getIncident(ctx, id));

export const PATCH = route<"id">(async ({ ctx, request, id }) => changeIncident(ctx, id, await readJson(ctx, request)));

export const DELETE = route<"id">(async ({ ctx, request, id }) => {
  await deleteIncident(ctx, id, queryOf(request));
  return new Response(null, { status: 204 });
});
