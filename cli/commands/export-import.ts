import fs from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { Option, type Command } from "commander";
import { exportFile, exportIncidentFile, savedText } from "@/lib/exports/verbs/export-file";
import { importBundle } from "@/lib/exports/verbs/import-bundle";
import type { ImportResult } from "@/lib/model/bundle";
import { BUNDLE_LIMITS, MIB } from "@/lib/model/bundle-limits";
import type { Subject } from "@/lib/model/share";
import { isServiceError, ServiceError } from "@/lib/service/errors";
import { findSubject } from "@/lib/service/find";
import { plural } from "@/lib/wording/count";
import { findConfigFile, printFile, readInputFile, STORE_CONFIG_HELP } from "../files";
import { withContext, withStore } from "../run-command";

// Scripts still ask for a "recording", and get the bundle, which `import` takes just the same.
const FORMATS = ["bundle", "postmortem", "recording"] as const;

interface ExportOptions {
  config?: string;
  format?: (typeof FORMATS)[number];
  evidence?: string;
}

const NOTES = `
Without --format, a file named .md gets the post-mortem, and all else a bundle.
A file named .gz is gzipped.

Examples:
  rowtrace export ID review.md
  rowtrace export ID incident.json.gz
  rowtrace export ID --evidence e4 > rows.csv`;

export function addExportCommand(program: Command): void {
  program
    .command("export")
    .description("write a post-mortem, a bundle or an evidence table")
    .argument("<id>", "the id of a stored run or incident")
    .argument("[file]", "where to write (default: standard output)")
    .option("--config <file>", "the config that names the store, and a pipeline's impact for runs that stored none")
    .addOption(new Option("--format <name>", "what to write; recording is another name for bundle").choices(FORMATS))
    .addOption(new Option("--evidence <id>", "one of a run's evidence tables, as CSV").conflicts("format"))
    .addHelpText("after", NOTES)
    .action(exportRun);
}

async function exportRun(id: string, file: string | undefined, options: ExportOptions): Promise<void> {
  const { evidence } = options;
  await withContext({ configFile: options.config, storeFrom: findConfigFile(undefined) }, async (ctx) => {
    const subject = await findSubject(ctx, id);
    const format = options.format ?? (/\.md$/i.test(file ?? "") ? "postmortem" : "bundle");
    const name = format === "postmortem" ? "postmortem.md" : "bundle.json";
    const exportOf = subject.kind === "run" ? exportFile : exportIncidentFile;
    const exported = await exportOf(ctx, id, evidence === undefined ? name : evidenceFile(subject, evidence));
    if (file === undefined) printFile(exported);
    else await write(file, /\.gz$/i.test(file) ? gzipSync(savedText(exported)) : savedText(exported));
  });
}

function evidenceFile({ kind }: Subject, evidence: string): string {
  if (kind === "incident")
    throw new ServiceError("invalid", "Evidence belongs to a run. Name one of the incident's runs.");
  if (!/^[\w-]+$/.test(evidence)) throw new ServiceError("invalid", "--evidence takes the id of a call, such as e4.");
  return `evidence-${evidence}.csv`;
}

async function write(file: string, content: string | Uint8Array): Promise<void> {
  await fs.writeFile(file, content).catch((error: unknown) => {
    throw new ServiceError("invalid", `Cannot write ${file} (${(error as NodeJS.ErrnoException).code ?? "failed"}).`);
  });
}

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
async function importRuns(files: string[], { config }: { config?: string }): Promise<void> {
  await withStore(config, async (ctx) => {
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
  });
}
