import { download, respond, type FileRoute } from "@/app/_http/respond";
import { exportFile } from "@/lib/exports/verbs/export-file";

export function GET(request: Request, { params }: FileRoute): Promise<Response> {
  return respond(async (ctx) => {
    const { id, name } = await params;
    const { bucket, search } = Object.fromEntries(new URL(request.url).searchParams);
    return download(await exportFile(ctx, id, name, { bucket, search }));
  });
}
