import { route } from "@/app/_http/respond";
import { getRunBriefing } from "@/lib/incidents/verbs/read";

export const GET = route<"id">(({ ctx, id }) => getRunBriefing(ctx, id));
