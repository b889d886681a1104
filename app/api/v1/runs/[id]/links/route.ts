import { route } from "@/app/_http/respond";
import { getRunLinks } from "@/lib/runs/verbs/list-runs";

export const GET = route<"id">(({ ctx, id }) => getRunLinks(ctx, id));
