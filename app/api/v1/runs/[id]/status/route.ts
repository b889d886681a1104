import { respond, type IdRoute } from "@/app/_http/respond";
import { serverContext } from "@/lib/service/context";
import { getRun } from "@/lib/service/get-run";

/** For polling: it stays small, where the finished run can be megabytes. */
export function GET(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async () => {
    const state = await getRun(await serverContext(), (await params).id);
    return Response.json({ status: state.status, progress: state.status === "finished" ? null : state.progress });
  });
}
