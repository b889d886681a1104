import { selectJourneys } from "@/lib/model/journey-page";
import type { Run } from "@/lib/model/run";
import { parseJourneyFilter, type TypedJourneyFilter } from "@/lib/runs/verbs/journeys";
import { audit, requireDetail } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { getFinishedRun, getRunWith } from "@/lib/service/get-run";
import { evidenceCsv, evidenceFileName, journeysCsv } from "../csv";
import { downloadName } from "../file-name";
import { idsCsv, rangesCsv, recordsWithIds } from "../plan-files";
import { bundleOfRun } from "./export-bundle";
import { postMortemOfRun } from "./export-post-mortem";

export interface ExportedFile {
  /** Safe in a header and as a file's name. */
  name: string;
  mediaType: string;
  text: string;
}

const FILES =
  "A run's files are postmortem.md, bundle.json, evidence-ID.csv, step-N.sh, and ranges, ids and journeys as .csv or .json.";

/** One of a run's `FILES`. Only journeys are filtered. */
export async function exportFile(
  ctx: ServiceContext,
  id: string,
  file: string,
  filter: TypedJourneyFilter = {},
): Promise<ExportedFile> {
  await requireDetail(ctx, { kind: "run", id });
  const exported = await fileOf(ctx, id, file, filter);
  await audit(ctx, "export", { kind: "run", id }, file);
  return exported;
}

async function fileOf(
  ctx: ServiceContext,
  id: string,
  file: string,
  filter: TypedJourneyFilter,
): Promise<ExportedFile> {
  if (file === "postmortem.md" || file === "bundle.json") {
    const run = await getFinishedRun(ctx, id);
    const name = downloadName(run, file);
    return file === "bundle.json"
      ? { name, mediaType: "application/json", text: await bundleOfRun(ctx, id) }
      : { name, mediaType: "text/markdown", text: await postMortemOfRun(ctx, run) };
  }

  const evidenceId = /^evidence-([\w-]{1,64})\.csv$/.exec(file)?.[1];
  if (evidenceId) {
    const run = await getFinishedRun(ctx, id);
    const evidence = run.evidence.find((call) => call.id === evidenceId);
    if (!evidence) throw new ServiceError("not-found", `The run "${id}" has no evidence "${evidenceId}".`);
    return { name: downloadName(run, evidenceFileName(evidence)), mediaType: "text/csv", text: evidenceCsv(evidence) };
  }

  const step = /^step-([1-9]\d{0,5})\.sh$/.exec(file)?.[1];
  if (step) {
    const run = await getRunWith(ctx, id, "plan");
    const command = run.plan.steps[Number(step) - 1]?.command;
    if (!command) throw new ServiceError("not-found", `This plan has no step ${step} with a command.`);
    return { name: downloadName(run, file), mediaType: "text/plain", text: command };
  }

  const [, list, format] = /^(ranges|ids|journeys)\.(csv|json)$/.exec(file) ?? [];
  if (!list) throw new ServiceError("not-found", FILES);
  const write = async (run: Run, items: unknown[], csv: () => string | Promise<string>): Promise<ExportedFile> => ({
    name: downloadName(run, file),
    mediaType: format === "csv" ? "text/csv" : "application/json",
    text: format === "csv" ? await csv() : `${JSON.stringify(items)}\n`,
  });
  if (list === "journeys") {
    const wanted = parseJourneyFilter(filter);
    const run = await getRunWith(ctx, id, "journeys");
    const journeys = selectJourneys(run.journeys, wanted);
    return write(run, journeys, async () => journeysCsv(journeys, await ctx.store.runs.identity(id)));
  }
  const run = await getRunWith(ctx, id, "plan");
  if (list === "ranges") return write(run, run.plan.ranges, () => rangesCsv(run.plan));
  return write(run, recordsWithIds(run.plan), async () => idsCsv(run.plan, await ctx.store.runs.identity(id)));
}
