import { respond } from "@/app/_http/respond";
import { serverContext } from "@/lib/service/context";
import { exportFile } from "@/lib/service/export-file";

interface FileRoute {
  params: Promise<{ id: string; name: string }>;
}

export function GET(request: Request, { params }: FileRoute): Promise<Response> {
  return respond(async () => {
    const { id, name } = await params;
    const { bucket, search } = Object.fromEntries(new URL(request.url).searchParams);
    const file = await exportFile(await serverContext(), id, name, { bucket, search });
    const headers = {
      "Content-Type": `${file.mediaType}; charset=utf-8`,
      "Content-Disposition": `attachment; filename="${file.name}"`,
    };
    return new Response(file.text, { headers });
  });
}
