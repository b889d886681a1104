import { route, runAccepted } from "@/app/_http/respond";
import { cancelRun } from "@/lib/runs/verbs/start";

export const POST = route<"id">(async ({ ctx, id }) => {
  await cancelRun(ctx, id);
  return runAccepted(id);
});
