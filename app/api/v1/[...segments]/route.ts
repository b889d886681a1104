import { OPERATIONS } from "@/app/_api/document";
import { JSON_TYPE } from "@/app/_api/operation";
import { readBody } from "@/app/_http/body";
import { route } from "@/app/_http/respond";
import { ServiceError } from "@/lib/service/errors";

const ROUTES = OPERATIONS.map((operation) => {
  const [method, ...pattern] = operation.route.split(/ ?\//);
  return { ...operation, method, pattern };
});

const isParameter = (segment = ""): boolean => segment.startsWith("{");

const fits = (pattern: string[], segments: string[]): boolean =>
  pattern.length === segments.length && pattern.every((one, index) => isParameter(one) || one === segments[index]);

/** The API has the operations of its OpenAPI document, and no other. */
const callOperation = route<{ segments: string[] }>(async ({ ctx, request, segments }) => {
  const atPath = ROUTES.filter(({ pattern }) => fits(pattern, segments));
  if (atPath.length === 0) throw new ServiceError("not-found", "There is no such route. /api/v1/openapi.json has all.");
  const found = atPath.find(({ method }) => method === (request.method === "HEAD" ? "GET" : request.method));
  if (!found) return new Response(null, { status: 405 });

  const [id = "", part = ""] = segments.filter((_, index) => isParameter(found.pattern[index]));
  const query = Object.fromEntries(new URL(request.url).searchParams);
  const body = found.body?.[JSON_TYPE] && (await readBody(ctx, request, Object.keys(found.body)));
  const answer = await found.handle({ ctx, request, id, part, query, body });
  if (answer instanceof Response) return answer;
  const status = Number(Object.keys(found.replies)[0]);
  return status === 204 ? new Response(null, { status }) : Response.json(answer, { status });
});

export { callOperation as DELETE, callOperation as GET, callOperation as PATCH, callOperation as POST };
