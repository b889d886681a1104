import { respond } from "@/app/_http/respond";
import { exportFile } from "@/lib/service/export-file";

interface FileRoute {
  params: Promise<{ id: string; name: string }>;
}

export function GET(request: Request, { params }: FileRoute): Promise<Response> {
  return respond(async (ctx) => {
    const { id, name } = await params;
    const { bucket, search } = Object.fromEntries(new URL(request.url).searchParams);
    const file = await exportFile(ctx, id, name, { bucket, search });
    const headers = {
      "Content-Type": `${file.mediaType}; charset=utf-8`,
      "Content-Disposition": `attachment; filename="${file.name}"`,
    };
    return new Response(file.text, { headers });
  });
}
