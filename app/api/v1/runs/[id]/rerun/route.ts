import { respond, runAccepted, type IdRoute } from "@/app/_http/respond";
import { serverContext } from "@/lib/service/context";
import { rerun } from "@/lib/service/rerun";

export function POST(_request: Request, { params }: IdRoute): Promise<Response> {
  return respond(async () => {
    const { id } = await rerun(await serverContext(), (await params).id);
    return runAccepted(id);
  });
}
