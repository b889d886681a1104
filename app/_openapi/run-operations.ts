import { z } from "zod";
import { deliverySchema } from "@/lib/model/alert";
import { briefingSchema } from "@/lib/model/briefing";
import { checkupSchema } from "@/lib/model/checkup";
import { comparisonSchema, runLinksSchema } from "@/lib/model/incident";
import { journeyPageSchema, journeyQuerySchema } from "@/lib/model/journey";
import { planSchema, triageSchema } from "@/lib/model/plan";
import { riskReviewSchema } from "@/lib/model/risk";
import { runSchema } from "@/lib/model/run";
import {
  liveStatusSchema,
  pipelineSummarySchema,
  RUN_MAKERS,
  runSummarySchema,
  unfinishedRunSchema,
} from "@/lib/model/run-state";
import { runInputSchema } from "@/lib/runs/verbs/run-input";
import { JSON_TYPE, type Operation } from "./operation";

const ACCEPTED = { 202: { means: "The run is under way.", json: z.object({ id: z.string() }) } };

export const RUN_OPERATIONS: Operation[] = [
  {
    route: "GET /pipelines",
    id: "listPipelines",
    summary: "List the pipelines, each with its latest run and its last 24 checks",
    who: "member",
    replies: { 200: { means: "The pipelines.", json: z.object({ pipelines: z.array(pipelineSummarySchema) }) } },
  },
  {
    route: "GET /pipelines/{id}",
    id: "getPipeline",
    summary: "Read one pipeline, with its last 96 checks",
    who: "member",
    replies: { 200: { means: "The pipeline.", json: pipelineSummarySchema } },
  },
  {
    route: "GET /pipelines/{id}/deliveries",
    id: "listDeliveries",
    summary: "List a pipeline's calls to webhooks",
    replies: {
      200: {
        means: "Up to 50 that wait, in their order, then the last 50 that were delivered.",
        json: z.object({ deliveries: z.array(deliverySchema) }),
      },
    },
  },
  {
    route: "POST /pipelines/{id}/review",
    id: "reviewPipeline",
    summary: "Look for settings that could lose rows",
    replies: { 200: { means: "The review. It is not stored.", json: riskReviewSchema } },
  },
  {
    route: "POST /doctor",
    id: "runDoctor",
    summary: "Try each read that a run makes, and list what is missing",
    query: z.object({ pipeline: z.string().optional().describe("Only this pipeline.") }),
    replies: { 200: { means: "What was found, also where `ok` is false. It is not stored.", json: checkupSchema } },
  },
  {
    route: "GET /runs",
    id: "listRuns",
    summary: "List runs, newest first",
    who: "member",
    query: z.object({
      pipeline: z.string().optional(),
      by: z.enum(RUN_MAKERS).optional().describe("Only the runs that people made or imported, or only watch's."),
      before: z.string().optional().describe("The id of the last run of the previous page."),
      limit: z.int().min(1).max(500).optional(),
    }),
    replies: { 200: { means: "A page of runs.", json: z.object({ runs: z.array(runSummarySchema) }) } },
  },
  {
    route: "POST /runs",
    id: "startRun",
    summary: "Start a run",
    body: {
      [JSON_TYPE]: runInputSchema.omit({ idsFile: true, adapterLog: true }),
      "multipart/form-data": runInputSchema.extend({
        idsFile: z.file().optional(),
        adapterLog: z
          .array(z.file())
          .optional()
          .describe("canal-adapter's log, plain or gzipped. Repeat the field for each file."),
      }),
    },
    replies: ACCEPTED,
  },
  {
    route: "GET /runs/{id}",
    id: "getRun",
    summary: "Read a run with its evidence",
    who: "detail",
    replies: {
      200: { means: "It has finished. `outcome` says whether rows are missing.", json: runSchema },
      202: { means: "It is still running.", json: unfinishedRunSchema },
      410: { means: "It stopped without a result.", json: unfinishedRunSchema },
    },
  },
  {
    route: "GET /runs/{id}/status",
    id: "getRunStatus",
    summary: "Poll a run",
    who: "reader",
    replies: { 200: { means: "Viewers and managers' links get no progress.", json: liveStatusSchema } },
  },
  {
    route: "GET /runs/{id}/briefing",
    id: "getRunBriefing",
    summary: "Read a run in plain words",
    who: "reader",
    replies: { 200: { means: "What the manager view shows.", json: briefingSchema } },
  },
  {
    route: "GET /runs/{id}/links",
    id: "getRunLinks",
    summary: "Find a run's incident, and the run that it repeats",
    who: "reader",
    replies: { 200: { means: "A link to the run alone is told of neither.", json: runLinksSchema } },
  },
  {
    route: "DELETE /runs/{id}",
    id: "deleteRun",
    summary: "Delete a run, with its evidence and its links",
    replies: { 204: { means: "It is deleted." } },
  },
  {
    route: "POST /runs/{id}/cancel",
    id: "cancelRun",
    summary: "Cancel a run",
    replies: { 202: { ...ACCEPTED[202], means: "It is cancelled." } },
  },
  {
    route: "POST /runs/{id}/rerun",
    id: "rerun",
    summary: "Run the same window again, in the same incident",
    replies: ACCEPTED,
  },
  {
    route: "GET /runs/{id}/comparison",
    id: "compareRun",
    summary: "Compare a run with an earlier one",
    who: "detail",
    query: z.object({ with: z.string().optional().describe("Defaults to the run that this one repeats.") }),
    replies: { 200: { means: "Before and after.", json: comparisonSchema } },
  },
  {
    route: "GET /runs/{id}/plan",
    id: "getPlan",
    summary: "Read a run's recovery plan",
    who: "detail",
    replies: { 200: { means: "The plan.", json: planSchema } },
  },
  {
    route: "GET /runs/{id}/triage",
    id: "getTriage",
    summary: "Read a run's dead letters by root cause",
    who: "detail",
    replies: { 200: { means: "The causes, the largest first.", json: triageSchema } },
  },
  {
    route: "GET /runs/{id}/journeys",
    id: "listJourneys",
    summary: "List a run's traced ids",
    who: "detail",
    query: journeyQuerySchema,
    replies: { 200: { means: "One page, trouble first.", json: journeyPageSchema } },
  },
  {
    route: "GET /runs/{id}/files/{name}",
    id: "getRunFile",
    summary:
      "Download postmortem.md, bundle.json, evidence-ID.csv, step-N.sh, or ranges, ids or journeys as .csv or .json",
    who: "detail",
    query: journeyQuerySchema.pick({ bucket: true, search: true }),
    replies: { 200: { means: "An attachment.", file: ["text/markdown", "text/csv", "text/plain", JSON_TYPE] } },
  },
];
