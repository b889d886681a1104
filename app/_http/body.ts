import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { MAX_ID_BYTES } from "@/lib/service/limits";
import { RequestError } from "./error-response";

const MIB = 1024 * 1024;
/** The largest file of ids and the rest of its form. `proxyClientMaxBodySize` in next.config.js must stay above it. */
const MAX_BODY_BYTES = MAX_ID_BYTES + MIB;
const MAX_JSON_BYTES = MIB;

// Only investigators change anything, and they are checked first so that nobody else can have a body parsed.

/** The body as a JSON value, or a multipart form as an object of strings and bytes. */
export async function readBody(ctx: ServiceContext, request: Request): Promise<unknown> {
  requireInvestigator(ctx);
  return parse(request, ["application/json", "multipart/form-data"], MAX_BODY_BYTES, "Send only the column of ids.");
}

/** A small body, such as a note. */
export async function readJson(ctx: ServiceContext, request: Request): Promise<unknown> {
  requireInvestigator(ctx);
  return parse(request, ["application/json"], MAX_JSON_BYTES, "Send less.");
}

/** The one body that is read for a stranger. */
export function readSignIn(request: Request): Promise<unknown> {
  return parse(request, ["application/json"], MAX_JSON_BYTES, "Send less.");
}

async function parse(request: Request, mediaTypes: string[], mostBytes: number, advice: string): Promise<unknown> {
  const contentType = request.headers.get("content-type") ?? "";
  const mediaType = contentType.split(";")[0]?.trim().toLowerCase() ?? "";
  if (!mediaTypes.includes(mediaType)) {
    throw new RequestError("unsupported-type", `Send the body as ${mediaTypes.join(" or ")}.`);
  }
  const bytes = await readWithinLimit(request, mostBytes, advice);
  const body = new Response(bytes, { headers: { "content-type": contentType } });
  try {
    return mediaType === "application/json" ? await body.json() : await fieldsOf(await body.formData());
  } catch {
    throw new RequestError("invalid", `The body is not valid ${mediaType}.`);
  }
}

/** Counts what arrives, since a chunked request declares no length. */
export async function readWithinLimit(request: Request, mostBytes: number, advice: string): Promise<Blob> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  await request.body?.pipeTo(
    new WritableStream<Uint8Array<ArrayBuffer>>({
      write(chunk) {
        size += chunk.byteLength;
        if (size <= mostBytes) chunks.push(chunk);
      },
    }),
  );
  if (size > mostBytes) {
    throw new RequestError("too-large", `The request is over ${mostBytes / MIB} MiB. ${advice}`);
  }
  return new Blob(chunks);
}

async function fieldsOf(form: FormData): Promise<Record<string, string | Uint8Array>> {
  const fields = new Map<string, string | Uint8Array>();
  for (const [name, value] of form) {
    if (typeof value === "string") fields.set(name, value);
    else fields.set(name, new Uint8Array(await value.arrayBuffer()));
  }
  return Object.fromEntries(fields);
}
