import { promisify } from "node:util";
import { getHeapStatistics } from "node:v8";
import { gunzip } from "node:zlib";
import { z } from "zod";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { InputError } from "@/lib/input/errors";
import { limitPassedBy } from "@/lib/input/json-size";
import { SAVE_AS_TEXT } from "@/lib/input/text";
import { BUNDLE_FORMAT, BUNDLE_VERSION, bundleSchema, type Bundle } from "@/lib/model/bundle";
import { BUNDLE_LIMITS, MIB } from "@/lib/model/bundle-limits";
import { clip } from "@/lib/wording/count";

const AGAIN = "Export the bundle again, and import that file as it is.";
// Each is held twice: as it is parsed, and as it is checked.
const HEAP_BYTES_PER_VALUE = 160;
const MOST_ITEMS = 5_000_000;
// Writing JSON recurses, so a value that nests without end could be read but never stored.
const MAX_DEPTH = 100;
const GZIP = [0x1f, 0x8b];
const ZIP = [0x50, 0x4b, 0x03, 0x04];

const envelopeSchema = z.object({
  format: z.unknown().optional(),
  formatVersion: z.unknown().optional(),
  schemaVersion: z.unknown().optional(),
  run: z.object({ id: z.unknown() }).optional(),
});

/** Reads a bundle, gzipped or not, in UTF-8 or UTF-16. Throws an `InputError` for anything else. */
export async function readBundle(bytes: Uint8Array, mostMib: number): Promise<Bundle> {
  const json = jsonIn(await unpacked(bytes, mostMib));
  const { format, formatVersion, schemaVersion, run } = envelopeSchema.safeParse(json).data ?? {};
  const isSnapshot = format === undefined && formatVersion !== undefined && run !== undefined;
  if (format !== BUNDLE_FORMAT && !isSnapshot) {
    throw new InputError(
      schemaVersion === undefined
        ? "This is JSON, but not a Rowtrace bundle. Get one with Export, on a run or an incident."
        : "This is a run's result, not its bundle. Get the bundle with Export, on the run's page.",
    );
  }
  if (typeof formatVersion === "number" && formatVersion > BUNDLE_VERSION) throw tooNew(formatVersion);
  // A list of a million wrong items would otherwise make ten million issues.
  const options = { reportInput: true, abortEarly: true };
  const parsed = bundleSchema.safeParse(isSnapshot ? bundleAround(json, run.id) : json, options);
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  for (const { path, input } of issues) {
    const isVersion = path.at(-1) === "formatVersion" || path.at(-1) === "schemaVersion";
    if (isVersion && typeof input === "number" && input > BUNDLE_VERSION) throw tooNew(input);
  }
  const fault = issues.map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}`)[0] ?? "";
  throw new InputError(`The file is damaged or was edited (${clip(fault, 300)}). ${AGAIN}`);
}

/** Earlier releases exported a run as its snapshot alone, and people still have those files. */
function bundleAround(snapshot: unknown, id: unknown): Record<keyof Bundle, unknown> {
  return {
    format: BUNDLE_FORMAT,
    formatVersion: BUNDLE_VERSION,
    exportedAt: new Date().toISOString(),
    subject: { kind: "run", id },
    incident: null,
    runs: [{ status: "finished", repeats: null, snapshot }],
  };
}

function tooNew(version: number): InputError {
  return new InputError(
    `A newer Rowtrace made this (format version ${version}; this one reads up to ${BUNDLE_VERSION}). Upgrade Rowtrace here, then import it again.`,
  );
}

async function unpacked(bytes: Uint8Array, mostMib: number): Promise<Uint8Array> {
  const startsWith = (magic: number[]): boolean => magic.every((byte, index) => bytes[index] === byte);
  const advice =
    mostMib < BUNDLE_LIMITS.fileMib
      ? `Use rowtrace import on the server, which takes ${BUNDLE_LIMITS.fileMib} MiB.`
      : "Export its runs one at a time.";
  const tooLarge = new InputError(`The file holds over ${mostMib} MiB of JSON. ${advice}`);
  if (bytes.length > mostMib * MIB) throw tooLarge;
  if (startsWith(ZIP)) throw new InputError("This is a zip archive. Unzip it, and import the bundle inside.");
  if (!startsWith(GZIP)) return bytes;
  return promisify(gunzip)(bytes, { maxOutputLength: mostMib * MIB }).catch((error: unknown) => {
    throw error instanceof RangeError ? tooLarge : new InputError(`The gzip file is damaged or cut short. ${AGAIN}`);
  });
}

// Not `decodeText`: it would take byte order marks out of records, and let a misread letter pass.
function jsonIn(bytes: Uint8Array): unknown {
  let text: string;
  try {
    text = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes).trim();
  } catch {
    throw new InputError(`The file is not text in UTF-8 or UTF-16. ${AGAIN}`);
  }
  if (text.includes("\0")) throw new InputError(`The file is not text. ${SAVE_AS_TEXT}`);
  if (text === "") throw new InputError(`The file is empty. ${AGAIN}`);
  const values = getHeapStatistics().heap_size_limit / HEAP_BYTES_PER_VALUE;
  const passed = limitPassedBy(text, { values, items: MOST_ITEMS, depth: MAX_DEPTH });
  if (passed === "values") {
    throw new InputError(
      "The file has more values than this process has the memory for. Export its runs one at a time, or raise --max-old-space-size in NODE_OPTIONS.",
    );
  }
  if (passed)
    throw new InputError(
      `The JSON ${passed === "depth" ? "is nested too deeply" : "has too long a list"} for a bundle. ${AGAIN}`,
    );
  try {
    return JSON.parse(text);
  } catch {
    throw new InputError(
      text.startsWith("{")
        ? `The JSON is damaged or cut short. ${AGAIN}`
        : "This is not a Rowtrace bundle, which is a JSON file. Get one with Export, on a run or an incident.",
    );
  }
}
