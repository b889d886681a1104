import { route } from "@/app/_http/respond";
import { getIncidentBriefing } from "@/lib/incidents/verbs/read";

export const GET = route<"id">(({ ctx, id }) => getIncidentBriefing(ctx, id));
