import type { ExportedFile } from "@/lib/exports/verbs/export-file";

export interface FileRoute {
  params: Promise<{ id: string; name: string }>;
}

export function download({ name, mediaType, text }: ExportedFile): Response {
  const headers = {
    "Content-Type": `${mediaType}; charset=utf-8`,
    "Content-Disposition": `attachment; filename="${name}"`,
  };
  return new Response(text, { headers });
}
