import { download, route } from "@/app/_http/respond";
import { exportFile } from "@/lib/exports/verbs/export-file";

export const GET = route<"id" | "name">(async ({ ctx, request, id, name }) => {
  const { bucket, search } = Object.fromEntries(new URL(request.url).searchParams);
  return download(await exportFile(ctx, id, name, { bucket, search }));
});
