import { respond } from "@/app/_http/respond";
import { serverContext } from "@/lib/service/context";
import { listPipelines } from "@/lib/service/list-pipelines";

export function GET(): Promise<Response> {
  return respond(async () => Response.json({ pipelines: await listPipelines(await serverContext()) }));
}
