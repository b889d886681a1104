import { route, runAccepted } from "@/app/_http/respond";
import { rerun } from "@/lib/runs/verbs/start";

export const POST = route<"id">(async ({ ctx, id }) => runAccepted((await rerun(ctx, id)).id));
