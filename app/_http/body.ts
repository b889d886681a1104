import { MAX_ID_BYTES } from "@/lib/service/limits";
import { RequestError } from "./error-response";

const MIB = 1024 * 1024;
/** The largest file of ids and the rest of its form. `proxyClientMaxBodySize` in next.config.js must stay above it. */
const MAX_BODY_BYTES = MAX_ID_BYTES + MIB;

/** The body as a JSON value, or a multipart form as an object of strings and bytes. */
export async function readBody(request: Request): Promise<unknown> {
  const contentType = request.headers.get("content-type") ?? "";
  const mediaType = contentType.split(";")[0]?.trim().toLowerCase();
  if (mediaType !== "application/json" && mediaType !== "multipart/form-data") {
    throw new RequestError("unsupported-type", "Send the body as application/json or multipart/form-data.");
  }
  const body = new Response(await readWithinLimit(request), { headers: { "content-type": contentType } });
  try {
    return mediaType === "application/json" ? await body.json() : await fieldsOf(await body.formData());
  } catch {
    throw new RequestError("invalid", `The body is not valid ${mediaType}.`);
  }
}

/** Counts what arrives, since a chunked request declares no length. */
async function readWithinLimit(request: Request): Promise<Blob> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  await request.body?.pipeTo(
    new WritableStream<Uint8Array<ArrayBuffer>>({
      write(chunk) {
        size += chunk.byteLength;
        if (size <= MAX_BODY_BYTES) chunks.push(chunk);
      },
    }),
  );
  if (size > MAX_BODY_BYTES) {
    throw new RequestError(
      "too-large",
      `The request is over ${MAX_BODY_BYTES / MIB} MiB. Send only the column of ids.`,
    );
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
