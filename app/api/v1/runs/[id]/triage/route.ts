import { route } from "@/app/_http/respond";
import { getRunWith } from "@/lib/service/get-run";

export const GET = route<"id">(async ({ ctx, id }) => (await getRunWith(ctx, id, "triage")).triage);
