import { closeContext } from "@/lib/service/close-context";
import { openContext } from "@/lib/service/context";
import { isServiceError, ServiceError } from "@/lib/service/errors";
import { importRecording } from "@/lib/service/import-recording";
import { plural } from "@/lib/wording/count";
import { readInputFile } from "../read-file";

export async function importRuns(files: string[]): Promise<void> {
  const ctx = await openContext({});
  try {
    let added = 0;
    for (const file of files) {
      const result = await importRecording(ctx, await readInputFile(file, null)).catch((error: unknown) => {
        throw isServiceError(error) ? new ServiceError(error.code, `${file}: ${error.message}`) : error;
      });
      if (result.added) added += 1;
    }
    console.log(`Imported ${plural(added, "recorded run")}.`);
  } finally {
    await closeContext(ctx);
  }
}
