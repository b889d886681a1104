import { queryOf } from "@/app/_http/body";
import { route } from "@/app/_http/respond";
import { compareRun } from "@/lib/incidents/verbs/read";
import { ServiceError } from "@/lib/service/errors";

export const GET = route<"id">(async ({ ctx, request, id }) => {
  const comparison = await compareRun(ctx, id, queryOf(request).with);
  if (comparison) return comparison;
  throw new ServiceError("not-found", "This run repeats no finished run. Name an earlier one with ?with=ID.");
});
