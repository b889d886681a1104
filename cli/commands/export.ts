import fs from "node:fs/promises";
import { closeContext } from "@/lib/service/close-context";
import { openContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { exportRecording } from "@/lib/service/export-recording";

export async function exportRun(id: string, file: string): Promise<void> {
  const ctx = await openContext({});
  try {
    await fs.writeFile(file, await exportRecording(ctx, id)).catch((error: unknown) => {
      throw new ServiceError("invalid", `Cannot write ${file} (${(error as NodeJS.ErrnoException).code ?? "failed"}).`);
    });
  } finally {
    await closeContext(ctx);
  }
}
