import { route } from "@/app/_http/respond";
import { getRunWith } from "@/lib/service/find";

export const GET = route<"id">(async ({ ctx, id }) => (await getRunWith(ctx, id, "triage")).triage);
