import { audit, requireDetail } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findIncident } from "@/lib/service/find";
import { downloadName } from "../file-name";
import { bundleOfIncident } from "./export-bundle";
import type { ExportedFile } from "./export-file";
import { postMortemOfIncident } from "./export-post-mortem";

const FILES = new Map([
  ["postmortem.md", { mediaType: "text/markdown", write: postMortemOfIncident }],
  ["bundle.json", { mediaType: "application/json", write: bundleOfIncident }],
]);

export async function exportIncidentFile(ctx: ServiceContext, id: string, file: string): Promise<ExportedFile> {
  await requireDetail(ctx, { kind: "incident", id });
  const kind = FILES.get(file);
  if (!kind) throw new ServiceError("not-found", "An incident's files are postmortem.md and bundle.json.");
  const text = await kind.write(ctx, await findIncident(ctx, id));
  await audit(ctx, "export", { kind: "incident", id }, file);
  return { name: downloadName({ pipeline: "incident", id }, file), mediaType: kind.mediaType, text };
}
