import { download, respond, type FileRoute } from "@/app/_http/respond";
import { exportIncidentFile } from "@/lib/exports/verbs/export-file";

export function GET(_request: Request, { params }: FileRoute): Promise<Response> {
  return respond(async (ctx) => {
    const { id, name } = await params;
    return download(await exportIncidentFile(ctx, id, name));
  });
}
