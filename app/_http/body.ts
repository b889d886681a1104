import { MAX_LOG_UPLOAD_BYTES } from "@/lib/model/adapter-log";
import { BUNDLE_LIMITS, MIB } from "@/lib/model/bundle-limits";
import { LOG_FIELD } from "@/lib/runs/verbs/run-input";
import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { MAX_ID_BYTES } from "@/lib/service/parse-input";

/** The most in files, of ids or of logs, and the rest of their form. `proxyClientMaxBodySize` in next.config.js must stay above it. */
const MAX_BODY_BYTES = Math.max(MAX_ID_BYTES, MAX_LOG_UPLOAD_BYTES) + MIB;
const MAX_JSON_BYTES = MIB;
const SEND_LESS = "Send only the column of ids. Gzip a log, or give it on the command line.";

// Only investigators change anything, and they are checked first so that nobody else can have a body parsed.

/** The body as a JSON value, or a multipart form as an object of strings, bytes and a list of logs. */
export async function readBody(ctx: ServiceContext, request: Request, mediaTypes: string[]): Promise<unknown> {
  requireInvestigator(ctx);
  const takesFiles = mediaTypes.includes("multipart/form-data");
  return takesFiles ? parse(request, mediaTypes, MAX_BODY_BYTES, SEND_LESS) : readJson(request);
}

export async function readUploadedBundle(ctx: ServiceContext, request: Request): Promise<Uint8Array> {
  requireInvestigator(ctx);
  if (/^multipart\//i.test(request.headers.get("content-type") ?? "")) {
    throw new ServiceError("unsupported-type", "Send the file itself as the body, as with curl --data-binary @FILE.");
  }
  const body = await readWithinLimit(request, BUNDLE_LIMITS.uploadMib * MIB, "Gzip it, or use rowtrace import.");
  return new Uint8Array(await body.arrayBuffer());
}

/** A small body, such as a note. It checks nobody, since a sign-in's is the one body that is read for a stranger. */
export function readJson(request: Request): Promise<unknown> {
  return parse(request, ["application/json"], MAX_JSON_BYTES, "Send less.");
}

async function parse(request: Request, mediaTypes: string[], mostBytes: number, advice: string): Promise<unknown> {
  const contentType = request.headers.get("content-type") ?? "";
  const mediaType = contentType.split(";")[0]?.trim().toLowerCase() ?? "";
  if (!mediaTypes.includes(mediaType)) {
    throw new ServiceError("unsupported-type", `Send the body as ${mediaTypes.join(" or ")}.`);
  }
  const bytes = await readWithinLimit(request, mostBytes, advice);
  const body = new Response(bytes, { headers: { "content-type": contentType } });
  try {
    return mediaType === "application/json" ? await body.json() : await fieldsOf(await body.formData());
  } catch {
    throw new ServiceError("invalid", `The body is not valid ${mediaType}.`);
  }
}

/** Counts what arrives, since a chunked request declares no length. */
async function readWithinLimit(request: Request, mostBytes: number, advice: string): Promise<Blob> {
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
    throw new ServiceError("too-large", `The request is over ${mostBytes / MIB} MiB. ${advice}`);
  }
  return new Blob(chunks);
}

async function fieldsOf(form: FormData): Promise<Record<string, unknown>> {
  const fields = new Map<string, unknown>();
  for (const [name, value] of form) {
    if (name === LOG_FIELD) continue;
    if (typeof value === "string") fields.set(name, value);
    else fields.set(name, new Uint8Array(await value.arrayBuffer()));
  }
  // A file input that was left alone sends an empty part with no name.
  const logs = form.getAll(LOG_FIELD).filter((part) => (typeof part === "string" ? part : part.name || part.size));
  if (logs.length > 0) fields.set(LOG_FIELD, logs);
  return Object.fromEntries(fields);
}
