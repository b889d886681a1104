import { z } from "zod";
import { accountingSchema } from "@/lib/model/accounting";
import { auditEntrySchema } from "@/lib/model/audit";
import { briefingSchema } from "@/lib/model/briefing";
import { evidenceSchema } from "@/lib/model/evidence";
import { comparisonSchema, incidentSchema, incidentSummarySchema } from "@/lib/model/incident";
import { journeySchema } from "@/lib/model/journey";
import { planSchema, triageSchema } from "@/lib/model/plan";
import { runSchema } from "@/lib/model/run";
import { pipelineSummarySchema, runSummarySchema, unfinishedRunSchema } from "@/lib/model/run-state";
import { shareSchema } from "@/lib/model/share";
import { stageSchema } from "@/lib/model/stage";
import { instantSchema, windowSchema } from "@/lib/model/time";
import manifest from "@/package.json" with { type: "json" };
import { ACCESS_OPERATIONS } from "./access-operations";
import { INCIDENT_OPERATIONS } from "./incident-operations";
import { AUDIENCES, JSON_TYPE, type Operation, type Reply } from "./operation";
import { QUESTION_OPERATIONS } from "./question-operations";
import { RUN_OPERATIONS } from "./run-operations";

const GET_DOCUMENT: Operation = {
  route: "GET /openapi.json",
  id: "getOpenApi",
  summary: "Read this document",
  who: "anyone",
  replies: { 200: { means: "OpenAPI 3.1.", json: z.looseObject({ openapi: z.string() }) } },
  handle: openApiDocument,
};

const GROUPS = {
  Runs: RUN_OPERATIONS,
  Questions: QUESTION_OPERATIONS,
  Incidents: INCIDENT_OPERATIONS,
  Access: [...ACCESS_OPERATIONS, GET_DOCUMENT],
};

export const OPERATIONS: Operation[] = Object.values(GROUPS).flat();

export const errorSchema = z.object({
  error: z.object({ code: z.string(), message: z.string(), field: z.string().nullable() }),
});

/** These become types of their own in a generated client. */
const NAMED: Record<string, z.ZodType> = {
  Accounting: accountingSchema,
  AuditEntry: auditEntrySchema,
  Briefing: briefingSchema,
  Comparison: comparisonSchema,
  Error: errorSchema,
  Evidence: evidenceSchema,
  Incident: incidentSchema,
  IncidentSummary: incidentSummarySchema,
  Instant: instantSchema,
  Journey: journeySchema,
  Pipeline: pipelineSummarySchema,
  Plan: planSchema,
  Run: runSchema,
  RunSummary: runSummarySchema,
  Share: shareSchema,
  Stage: stageSchema,
  Triage: triageSchema,
  UnfinishedRun: unfinishedRunSchema,
  Window: windowSchema,
};

const refTo = (name: string): string => `#/components/schemas/${name}`;
const pascal = (text: string): string => text.replace(/(?:^|\W+)(\w)/g, (_, first: string) => first.toUpperCase());

type Registry = z.core.$ZodRegistry<{ id: string }>;

/** A schema that has no name of its own gets `name`. */
function refer(registry: Registry, schema: z.ZodType, name: string): { $ref: string } {
  const id = registry.get(schema)?.id ?? pascal(name);
  registry.add(schema, { id });
  return { $ref: refTo(id) };
}

function parametersOf({ route, query }: Operation): object[] {
  const inPath = [...route.matchAll(/\{(\w+)\}/g)].map(([, name]) => name);
  const inQuery = query ? (z.toJSONSchema(query, { io: "input" }).properties ?? {}) : {};
  return [
    ...inPath.map((name) => ({ name, in: "path", required: true, schema: { type: "string" } })),
    ...Object.entries(inQuery).map(([name, schema]) => ({ name, in: "query", schema })),
  ];
}

function describe(operation: Operation, tag: string, registry: Registry): object {
  const { id, summary, who = "investigator", body, replies } = operation;
  const reply = ({ means, json, file }: Reply): object => ({
    description: means,
    ...(json && { content: { [JSON_TYPE]: { schema: refer(registry, json, `${id} answer`) } } }),
    ...(file && { content: Object.fromEntries(file.map((type) => [type, {}])) }),
  });
  const bodies = Object.entries(body ?? {}).map(([type, schema]): [string, object] => [
    type,
    schema ? { schema: refer(registry, schema, `${id} ${type === JSON_TYPE ? "input" : "form"}`) } : {},
  ]);
  return {
    operationId: id,
    summary,
    description: `For: ${AUDIENCES[who]}`,
    tags: [tag],
    ...(who === "anyone" && { security: [] }),
    parameters: parametersOf(operation),
    ...(body && { requestBody: { required: true, content: Object.fromEntries(bodies) } }),
    responses: {
      ...Object.fromEntries(Object.entries(replies).map(([status, one]) => [status, reply(one)])),
      default: reply({ means: "A refusal or a fault. `message` names the cause and the fix.", json: errorSchema }),
    },
  };
}

export function openApiDocument(): Record<string, unknown> {
  const registry: Registry = z.registry();
  for (const [name, schema] of Object.entries(NAMED)) refer(registry, schema, name);
  const paths: Record<string, Record<string, object>> = {};
  for (const [tag, operations] of Object.entries(GROUPS)) {
    for (const operation of operations) {
      const [method = "", path = ""] = operation.route.split(" ");
      paths[path] = { ...paths[path], [method.toLowerCase()]: describe(operation, tag, registry) };
    }
  }
  // Described as input, an answer allows fields that it does not list, which later versions may add. zod-openapi
  // describes answers as output, which closes 130 of their objects.
  const { schemas } = z.toJSONSchema(registry, { io: "input", uri: refTo });
  for (const schema of Object.values(schemas)) {
    delete schema.$id;
    delete schema.$schema;
  }
  const token = { type: "http", scheme: "bearer", description: "An API token, or the last part of a share link." };
  return {
    openapi: "3.1.0",
    info: { title: "Rowtrace", version: manifest.version, description: manifest.description },
    servers: [{ url: "/api/v1" }],
    // A server with no sign-in takes requests with no token.
    security: [{ token: [] }, {}],
    tags: Object.keys(GROUPS).map((name) => ({ name })),
    paths,
    components: { schemas, securitySchemes: { token } },
  };
}
