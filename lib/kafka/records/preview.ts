import type { Mask } from "@/lib/core/masking/mask";
import type { RecordContent } from "@/lib/core/masking/record";
import { MASKED } from "@/lib/model/evidence";
import { clip, plural } from "@/lib/wording/count";
import type { RawRecord, Side } from "./decoder";
import { parseJson, startsAsEnvelope } from "./json";
import { RecordReading } from "./reading";
import { fieldOf, jsonOf, textOf } from "./tree";

const LONGEST_PREVIEW = 600;
const MOST_BYTES_SHOWN = 64;

/** The start of a key or a value, as text. */
export function previewOf(bytes: Buffer | null, longest: number = LONGEST_PREVIEW): string | null {
  return bytes && clip(bytes.toString("utf8", 0, 4 * longest + 4), longest);
}

/** Text as it was written, and anything with a schema as JSON. Undefined for bytes that cannot be read. */
function readable(reading: RecordReading, side: Side): Buffer | null | undefined {
  const bytes = reading.record[side];
  if (bytes === null) return null;
  // An envelope's schema alone would fill a preview.
  if (!reading.isBinary(side) && !startsAsEnvelope(bytes)) return bytes;
  const decoded = reading.decoded(side);
  if (!decoded?.ok) return undefined;
  if (decoded.format === "json" || decoded.format === "string") return bytes;
  return Buffer.from((side === "key" ? textOf(decoded.value) : null) ?? jsonOf(decoded.value));
}

function hexOf(bytes: Buffer | null): string | null {
  const more = (bytes?.length ?? 0) > MOST_BYTES_SHOWN ? "…" : "";
  return bytes && `${plural(bytes.length, "byte")}, not decoded: ${bytes.toString("hex", 0, MOST_BYTES_SHOWN)}${more}`;
}

/** The start of a record's key and value. Masking comes first, since a record that is cut short cannot be read. */
export function contentOf(reading: RecordReading, mask: Mask | null, longest?: number): RecordContent<string> {
  const { record } = reading;
  const [key, value] = [readable(reading, "key"), readable(reading, "value")];
  if (!mask) {
    return {
      key: key === undefined ? hexOf(record.key) : previewOf(key),
      value: value === undefined ? hexOf(record.value) : previewOf(value, longest),
    };
  }
  // Bytes that cannot be read could hold a masked field anywhere, and a copy of it could be in the key.
  if (value === undefined) return { key: record.key && MASKED, value: MASKED };
  const masked = mask.record({ key: key === undefined ? record.key : key, value });
  // Through a buffer, so that the preview does not keep the whole text alive as a slice of it.
  const start = (text: string | null): string | null => (text === null ? null : previewOf(Buffer.from(text), longest));
  return { key: key === undefined ? MASKED : start(masked.key), value: start(masked.value) };
}

/** The same for a record that needs no registry. */
export function plainContentOf(record: RawRecord, mask: Mask | null): RecordContent<string> {
  return contentOf(new RecordReading(record), mask);
}

/** The row that the sink is given, as JSON with nothing masked in it. */
export function maskedRowOf(reading: RecordReading, mask: Mask): string | null {
  const key = readable(reading, "key") ?? reading.record.key;
  const { value } = mask.record({ key, value: readable(reading, "value") ?? null });
  if (mask.unmatched.length > 0) return null;
  if (value === null || !reading.isUnwrapped) return value;
  const state = reading.event?.operation === "delete" ? "before" : "after";
  return jsonOf(fieldOf(parseJson(Buffer.from(value)), state) ?? null);
}
