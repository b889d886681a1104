import { route } from "@/app/_http/respond";
import { getPipeline } from "@/lib/watch/verbs/pipelines";

export const GET = route<"id">(({ ctx, id }) => getPipeline(ctx, id));
