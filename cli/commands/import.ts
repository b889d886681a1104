import type { Command } from "commander";
import { importBundle } from "@/lib/exports/verbs/import-bundle";
import type { ImportResult } from "@/lib/model/bundle";
import { BUNDLE_LIMITS, MIB } from "@/lib/model/bundle-limits";
import { closeContext, openContext } from "@/lib/service/context";
import { isServiceError, ServiceError } from "@/lib/service/errors";
import { plural } from "@/lib/wording/count";
import { findConfigFile, readInputFile, STORE_CONFIG_HELP } from "../files";

export function addImportCommand(program: Command): void {
  program
    .command("import")
    .description("store runs and incidents that another Rowtrace exported")
    .argument("<file...>", "bundles, gzipped or not; - reads standard input")
    .option("--config <file>", STORE_CONFIG_HELP)
    .action(importRuns);
}

function describeIncident({ subject, changed, runsAdded, notesAdded }: ImportResult): string {
  const what = changed ? `${plural(runsAdded, "new run")}, ${plural(notesAdded, "new note")}` : "nothing new";
  return `Incident ${subject.id}: ${what}.`;
}

/** Stops at the first file that is refused. Those before it stay. */
export async function importRuns(files: string[], { config }: { config?: string } = {}): Promise<void> {
  const ctx = await openContext({ storeFrom: findConfigFile(config) });
  try {
    let added = 0;
    for (const file of files) {
      const bytes = await readInputFile(file, null, BUNDLE_LIMITS.fileMib * MIB);
      const result = await importBundle(ctx, bytes).catch((error: unknown) => {
        throw isServiceError(error) ? new ServiceError(error.code, `${file}: ${error.message}`) : error;
      });
      if (result.subject.kind === "incident") console.log(describeIncident(result));
      added += result.runsAdded;
    }
    console.log(`Imported ${plural(added, "recorded run")}.`);
  } finally {
    await closeContext(ctx);
  }
}
