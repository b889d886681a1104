import { download, route } from "@/app/_http/respond";
import { exportIncidentFile } from "@/lib/exports/verbs/export-file";

export const GET = route<"id" | "name">(async ({ ctx, id, name }) => download(await exportIncidentFile(ctx, id, name)));
