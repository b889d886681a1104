import { respond } from "@/app/_http/respond";
import { listPipelines } from "@/lib/watch/verbs/pipelines";

export function GET(): Promise<Response> {
  return respond(async (ctx) => Response.json({ pipelines: await listPipelines(ctx) }));
}
