import { route } from "@/app/_http/respond";
import { getRunStatus } from "@/lib/runs/verbs/list-runs";

export const GET = route<"id">(({ ctx, id }) => getRunStatus(ctx, id));
