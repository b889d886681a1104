import { route } from "@/app/_http/respond";
import { listPipelines } from "@/lib/watch/verbs/pipelines";

export const GET = route(async ({ ctx }) => ({ pipelines: await listPipelines(ctx) }));
