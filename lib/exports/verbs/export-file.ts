import { periodOf, wasRechecked, type Period } from "@/lib/incidents/periods";
import { timelineOf } from "@/lib/incidents/timeline";
import { compareRun, getRunBriefing, loadIncident } from "@/lib/incidents/verbs/read";
import { BUNDLE_FORMAT, BUNDLE_VERSION, type Bundle, type BundledRun } from "@/lib/model/bundle";
import { BUNDLE_LIMITS, MIB } from "@/lib/model/bundle-limits";
import { INCIDENT_LIMITS, type IncidentHeader } from "@/lib/model/incident";
import { selectJourneys } from "@/lib/model/journey";
import type { Run } from "@/lib/model/run";
import type { RunSummary } from "@/lib/model/run-state";
import { parseJourneyFilter, type TypedJourneyFilter } from "@/lib/runs/verbs/list-runs";
import { audit, requireDetail } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { isServiceError, ServiceError } from "@/lib/service/errors";
import { findIncident, getFinishedRun, getRunWith, resultsOf } from "@/lib/service/find";
import { evidenceCsv, evidenceFileName, idsCsv, journeysCsv, rangesCsv, recordsWithIds } from "../csv";
import { writePostMortem } from "../post-mortem";
import type { Chapter } from "../post-mortem-sections";

export interface ExportedFile {
  /** Safe in a header and as a file's name. */
  name: string;
  mediaType: string;
  text: string;
}

const FILES =
  "A run's files are postmortem.md, bundle.json, evidence-ID.csv, step-N.sh, and ranges, ids and journeys as .csv or .json.";

const MEDIA_TYPES: Partial<Record<string, string>> = { md: "text/markdown", json: "application/json", csv: "text/csv" };

function fileOf(owner: Pick<Run, "id" | "pipeline">, file: string, text: string): ExportedFile {
  return { name: downloadName(owner, file), mediaType: MEDIA_TYPES[file.replace(/.*\./, "")] ?? "text/plain", text };
}

/** What a saved file holds. Without a byte order mark, Excel reads a CSV file in the system's own code page. */
export const savedText = ({ mediaType, text }: ExportedFile): string =>
  mediaType === MEDIA_TYPES.csv ? `\uFEFF${text}` : text;

/** One of a run's `FILES`. Only journeys are filtered. */
export async function exportFile(
  ctx: ServiceContext,
  id: string,
  file: string,
  filter: TypedJourneyFilter = {},
): Promise<ExportedFile> {
  await requireDetail(ctx, { kind: "run", id });
  const exported = await runFile(ctx, id, file, filter);
  await audit(ctx, "export", { kind: "run", id }, file);
  return exported;
}

async function runFile(
  ctx: ServiceContext,
  id: string,
  file: string,
  filter: TypedJourneyFilter,
): Promise<ExportedFile> {
  if (file === "postmortem.md" || file === "bundle.json") {
    const run = await getFinishedRun(ctx, id);
    return fileOf(run, file, await (file === "bundle.json" ? bundleOfRun(ctx, id) : postMortemOfRun(ctx, run)));
  }

  const evidenceId = /^evidence-([\w-]{1,64})\.csv$/.exec(file)?.[1];
  if (evidenceId) {
    const run = await getFinishedRun(ctx, id);
    const evidence = run.evidence.find((call) => call.id === evidenceId);
    if (!evidence) throw new ServiceError("not-found", `The run "${id}" has no evidence "${evidenceId}".`);
    return fileOf(run, evidenceFileName(evidence), evidenceCsv(evidence));
  }

  const step = /^step-([1-9]\d{0,5})\.sh$/.exec(file)?.[1];
  if (step) {
    const run = await getRunWith(ctx, id, "plan");
    const command = run.plan.steps[Number(step) - 1]?.command;
    if (!command) throw new ServiceError("not-found", `This plan has no step ${step} with a command.`);
    return fileOf(run, file, command);
  }

  const [, list, format] = /^(ranges|ids|journeys)\.(csv|json)$/.exec(file) ?? [];
  if (!list) throw new ServiceError("not-found", FILES);
  const asJson = (items: unknown[]): string => `${JSON.stringify(items)}\n`;
  const identity = () => ctx.store.runs.identity(id);
  if (list === "journeys") {
    const wanted = parseJourneyFilter(filter);
    const run = await getRunWith(ctx, id, "journeys");
    const journeys = selectJourneys(run.journeys, wanted);
    return fileOf(run, file, format === "csv" ? journeysCsv(journeys, await identity()) : asJson(journeys));
  }
  const { plan, ...run } = await getRunWith(ctx, id, "plan");
  if (list === "ranges") return fileOf(run, file, format === "csv" ? rangesCsv(plan) : asJson(plan.ranges));
  return fileOf(run, file, format === "csv" ? idsCsv(plan, await identity()) : asJson(recordsWithIds(plan)));
}

export async function exportIncidentFile(ctx: ServiceContext, id: string, file: string): Promise<ExportedFile> {
  await requireDetail(ctx, { kind: "incident", id });
  if (file !== "postmortem.md" && file !== "bundle.json") {
    throw new ServiceError("not-found", "An incident's files are postmortem.md and bundle.json.");
  }
  const header = await findIncident(ctx, id);
  const text = await (file === "bundle.json" ? bundleOfIncident(ctx, header) : postMortemOfIncident(ctx, header));
  await audit(ctx, "export", { kind: "incident", id }, file);
  return fileOf({ pipeline: "incident", id }, file, text);
}

const LONGEST_PART = 64;

/** Fit for a header and for any file system. A bundle can bring a pipeline with any name at all. */
export function downloadName(run: { id: string; pipeline: string }, file: string): string {
  const plain = (text: string): string => text.replace(/[^\w-]+/g, "_").slice(0, LONGEST_PART);
  return `rowtrace-${plain(run.pipeline)}-${plain(run.id)}-${file}`;
}

/** The runs that a run repeats and that the actor may open, oldest first. A link to one run reaches no other. */
async function exportableAncestors(ctx: ServiceContext, id: string): Promise<RunSummary[]> {
  const reached: RunSummary[] = [];
  for (const run of (await ctx.store.runs.ancestors(id)).reverse()) {
    try {
      await requireDetail(ctx, { kind: "run", id: run.id });
      reached.push(run);
    } catch (error) {
      if (!isServiceError(error)) throw error;
    }
  }
  return reached.slice(0, INCIDENT_LIMITS.runs - 1);
}

/** With the runs that it repeats, without which a repair would read as if nothing had ever been missing. */
async function bundleOfRun(ctx: ServiceContext, id: string): Promise<string> {
  const earlier = await exportableAncestors(ctx, id);
  return write(ctx, { subject: { kind: "run", id }, incident: null }, [...earlier.map((run) => run.id), id]);
}

async function bundleOfIncident(ctx: ServiceContext, header: IncidentHeader): Promise<string> {
  const { id, title, status, owner, nextUpdateAt, createdAt, updatedAt } = header;
  const events = await ctx.store.incidents.events(id);
  const incident = { title, status, owner, nextUpdateAt, createdAt, updatedAt, events };
  const runIds = (await ctx.store.incidents.runs(id)).map((run) => run.id);
  return write(ctx, { subject: { kind: "incident", id }, incident }, runIds);
}

async function write(ctx: ServiceContext, about: Pick<Bundle, "subject" | "incident">, ids: string[]): Promise<string> {
  const exportedAt = new Date().toISOString();
  const head = JSON.stringify({ format: BUNDLE_FORMAT, formatVersion: BUNDLE_VERSION, exportedAt, ...about });
  // A run at a time, so that an incident that is too large is refused before it fills the memory.
  const runs = new Map<string, string>();
  let bytes = Buffer.byteLength(head);
  for (const id of ids) {
    const repeats = (await ctx.store.runs.ancestors(id)).find((earlier) => runs.has(earlier.id))?.id ?? null;
    const run = await bundled(ctx, id, repeats);
    if (!run) continue;
    const json = JSON.stringify(run);
    bytes += Buffer.byteLength(json);
    if (bytes > BUNDLE_LIMITS.fileMib * MIB) {
      throw new ServiceError("conflict", `The bundle would be over ${BUNDLE_LIMITS.fileMib} MiB. Export single runs.`);
    }
    runs.set(id, json);
  }
  if (runs.size === 0) throw new ServiceError("conflict", "No run has ended yet. Export it once one has.");
  return `${head.slice(0, -1)},"runs":[\n${[...runs.values()].join(",\n")}\n]}\n`;
}

/** Null for a run that is under way. Elsewhere it would never end. */
async function bundled(ctx: ServiceContext, id: string, repeats: string | null): Promise<BundledRun | null> {
  const state = await ctx.store.runs.state(id);
  if (!state || state.status === "running") return null;
  const { pipeline, window, timezone, startedAt, recorded } = state;
  if (state.status !== "finished") {
    return { status: state.status, repeats, header: { id, pipeline, window, timezone, startedAt }, error: state.error };
  }
  const snapshot = await ctx.store.runs.snapshot(id);
  if (!snapshot) return null;
  // The other installation does not have this config to take the pipeline's words from.
  const impact = snapshot.run.impact ?? (recorded ? undefined : ctx.config.pipelines.get(pipeline)?.impact);
  return { status: "finished", repeats, snapshot: { ...snapshot, run: { ...snapshot.run, impact } } };
}

function chapterOf(period: Period): Chapter {
  const { run, atWorst, comparison } = period;
  return wasRechecked(period)
    ? { latest: run, baseline: atWorst, comparison }
    : { latest: run, baseline: null, comparison: null };
}

async function postMortemOfRun(ctx: ServiceContext, run: Run): Promise<string> {
  const repeated = await resultsOf(ctx, await exportableAncestors(ctx, run.id));
  const earlier = repeated.filter(({ finishedAt }) => Date.parse(finishedAt) <= Date.parse(run.finishedAt));
  const chapter = chapterOf(periodOf(earlier, run));
  return writePostMortem({
    subject: { kind: "run", id: run.id },
    briefing: await getRunBriefing(ctx, run.id),
    // A link to this run alone is given the comparison, though not the earlier run.
    chapters: [{ ...chapter, comparison: chapter.comparison ?? (await compareRun(ctx, run.id)) }],
    timeline: timelineOf([], [...earlier, run], []),
    writtenAt: new Date().toISOString(),
  });
}

async function postMortemOfIncident(ctx: ServiceContext, header: IncidentHeader): Promise<string> {
  const { runs, finished, events, periods, briefing } = await loadIncident(ctx, header);
  return writePostMortem({
    subject: { kind: "incident", id: header.id },
    briefing,
    chapters: periods.map(chapterOf),
    timeline: timelineOf(runs, finished, events),
    writtenAt: new Date().toISOString(),
  });
}
