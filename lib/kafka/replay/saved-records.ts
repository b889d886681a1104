import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { InputError } from "@/lib/input/errors";
import type { Place } from "@/lib/model/facts/records";

// A line is a place, headers, a key and a value, with tabs between. Text stands as it is, so that it can be mended.

export type Header = [name: string, value: Buffer | null];

export interface SavedRecord extends Place {
  /** The topic that it was missing from, after the alias of its cluster if that is a mirror's source. */
  log: string;
  headers: Header[];
  key: Buffer | null;
  value: Buffer | null;
}

const PLAIN = /^(?!json:|base64:)[^\p{Cc}\uFEFF\uFFFD]*$/u;
const PLACE = /^(.+):(\d{1,9}):(\d{1,19})$/;
const headersSchema = z.array(z.tuple([z.string(), z.string()]));

export const logOf = (topic: string, cluster: string | undefined): string => (cluster ? `${cluster}/${topic}` : topic);
export const labelOf = (log: string, { partition, offset }: Place): string => `${log}:${partition}:${offset}`;

function spell(bytes: Buffer | null): string {
  if (bytes === null) return "json:null";
  const text = bytes.toString();
  if (!isUtf8(bytes) || /[\0\uFEFF\uFFFD]/.test(text)) return `base64:${bytes.toString("base64")}`;
  return PLAIN.test(text) ? text : `json:${JSON.stringify(text)}`;
}

function bytesOf(text: string): Buffer | null {
  if (text.startsWith("base64:")) return Buffer.from(z.base64().parse(text.slice("base64:".length)), "base64");
  const plain = text.startsWith("json:")
    ? z
        .string()
        .nullable()
        .parse(JSON.parse(text.slice("json:".length)))
    : text;
  return plain === null ? null : Buffer.from(plain);
}

export function lineOf({ log, headers, key, value, ...place }: SavedRecord): string {
  const list = JSON.stringify(headers.map(([name, bytes]) => [name, spell(bytes)]));
  return `${[labelOf(log, place), list, spell(key), spell(value)].join("\t")}\n`;
}

function recordOf(line: string): SavedRecord | null {
  const [place = "", headers = "", key = "", value, ...further] = line.split("\t");
  const [, log, partition, offset = ""] = PLACE.exec(place) ?? [];
  // An editor that saved in another encoding has changed the text. A further column would be sent as part of the value.
  if (log === undefined || value === undefined || further.join("") !== "" || line.includes("\uFFFD")) return null;
  try {
    return {
      log,
      partition: Number(partition),
      offset: BigInt(offset),
      headers: headersSchema.parse(JSON.parse(headers)).map(([name, text]) => [name, bytesOf(text)]),
      key: bytesOf(key),
      value: bytesOf(value),
    };
  } catch {
    return null;
  }
}

/** Of two lines for one record, the first counts. */
export function parseSavedRecords(text: string): SavedRecord[] {
  const labels = new Set<string>();
  return text.split("\n").flatMap((line, index) => {
    if (line.trim() === "") return [];
    const record = recordOf(line);
    if (record) return labels.size < labels.add(labelOf(record.log, record)).size ? [record] : [];
    throw new InputError(
      `Line ${index + 1} is not a saved record. It needs its place, headers, key and value on one line, with tabs between and no other tab, in UTF-8. Mend it, or delete it and save again.`,
    );
  });
}
