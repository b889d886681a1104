import { z } from "zod";
import { estateMapSchema, estateStatusSchema, healthInDetailSchema } from "@/lib/model/health";
import { idSearchSchema, PROGRESS_TYPE, type IdSearchResult } from "@/lib/model/id-search";
import { tableColumnsSchema } from "@/lib/model/reconciliation";
import { findInputSchema, prepareSearch } from "@/lib/questions/verbs/find";
import { reconcileInputSchema, startReconciliation } from "@/lib/questions/verbs/reconcile";
import { findTable, listTables } from "@/lib/questions/verbs/tables";
import { PATIENCE_MS, readHealth, readMap, readStatus, statusFilterSchema } from "@/lib/watch/verbs/status";
import { accepted, ACCEPTED, JSON_TYPE, withoutBlanks, type Call, type Operation } from "./operation";

const statusQuery = statusFilterSchema.extend({
  wait: z.literal("no").optional().describe("Answer at once, with the readings that are there."),
});

const fromReadings =
  (read: typeof readStatus | typeof readMap) =>
  ({ ctx, query: { wait, ...filter } }: Call): Promise<object> =>
    read(ctx, withoutBlanks(filter), wait === "no" ? PATIENCE_MS.page : PATIENCE_MS.request);

const PROGRESS_EVERY_MS = 250;

/** Closing the connection cancels the search. */
async function find({ ctx, request, body }: Call): Promise<Response | IdSearchResult> {
  const search = await prepareSearch(ctx, body);
  if (!request.headers.get("accept")?.includes(PROGRESS_TYPE)) return search(request.signal);
  const gone = new AbortController();
  const signal = AbortSignal.any([request.signal, gone.signal]);
  const lines = new ReadableStream<string>({
    start: async (stream) => {
      let unsent: IdSearchResult | null = null;
      const flush = (): void => {
        if (unsent && !signal.aborted) stream.enqueue(`${JSON.stringify(unsent)}\n`);
        unsent = null;
      };
      const timer = setInterval(flush, PROGRESS_EVERY_MS);
      try {
        unsent = await search(signal, (soFar) => (unsent = soFar));
        flush();
        if (!gone.signal.aborted) stream.close();
      } finally {
        clearInterval(timer);
      }
    },
    cancel: () => {
      gone.abort();
    },
  });
  const headers = { "Content-Type": PROGRESS_TYPE, "X-Accel-Buffering": "no" };
  return new Response(lines.pipeThrough(new TextEncoderStream()), { headers });
}

export const QUESTION_OPERATIONS: Operation[] = [
  {
    route: "GET /status",
    id: "getStatus",
    summary: "Read how each pipeline stands now, the worst first",
    who: "member",
    query: statusQuery,
    replies: { 200: { means: "A pipeline whose sources have not answered is `unknown`.", json: estateStatusSchema } },
    handle: fromReadings(readStatus),
  },
  {
    route: "GET /pipelines/{id}/health",
    id: "getHealth",
    summary: "Read how one pipeline stands now, with the calls that show it",
    who: "member",
    replies: { 200: { means: "Viewers get no evidence.", json: healthInDetailSchema } },
    handle: ({ ctx, id }) => readHealth(ctx, id),
  },
  {
    route: "GET /map",
    id: "getMap",
    summary: "Read the topics, writers, views and tables, and what leads to what",
    who: "member",
    query: statusQuery,
    replies: { 200: { means: "The parts of the pipelines that the filter lets through.", json: estateMapSchema } },
    handle: fromReadings(readMap),
  },
  {
    route: "POST /find",
    id: "findIds",
    summary: "Find out what became of some ids",
    body: { [JSON_TYPE]: findInputSchema },
    replies: {
      200: {
        means: `It is not stored. With \`Accept: ${PROGRESS_TYPE}\`, each line is the answer so far.`,
        json: idSearchSchema,
      },
    },
    handle: find,
  },
  {
    route: "GET /tables",
    id: "listTables",
    summary: "List the tables in which a number can be checked",
    replies: { 200: { means: "Each as database.table.", json: z.object({ tables: z.array(z.string()) }) } },
    handle: async ({ ctx }) => ({ tables: await listTables(ctx) }),
  },
  {
    route: "POST /tables/{name}/describe",
    id: "describeTable",
    summary: "List the columns by which a table's number can be checked",
    replies: { 200: { means: "Masked columns are left out.", json: tableColumnsSchema } },
    handle: async ({ ctx, id, request }) => (await findTable(ctx, id, undefined, request.signal)).columns,
  },
  {
    route: "POST /reconciliations",
    id: "startReconciliation",
    summary: "Check a number: start a run whose `reconciliation` has the count and the sum at each hop",
    body: { [JSON_TYPE]: reconcileInputSchema },
    replies: ACCEPTED,
    handle: async ({ ctx, body, request }) => accepted(await startReconciliation(ctx, body, request.signal)),
  },
];
