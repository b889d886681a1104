import { respond, runAccepted, type IdRoute } from "@/app/_http/respond";
import { cancelRun } from "@/lib/service/cancel-run";
import { serverContext } from "@/lib/service/context";

export function POST(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async () => {
    const { id } = await params;
    await cancelRun(await serverContext(), id);
    return runAccepted(id);
  });
}
