import { route } from "@/app/_http/respond";
import { removeRun } from "@/lib/incidents/verbs/change";

export const DELETE = route<"id" | "run">(({ ctx, id, run }) => removeRun(ctx, id, run));
