import { MASKED } from "@/lib/model/evidence";
import type { MaskedField } from "@/lib/model/pipeline";
import { readJson, rewriteJson, type JsonReading } from "./json-fields";

// A shorter value turns up inside other values by chance.
const SHORTEST_COPY = 4;
const MOST_COMPARISONS = 2_000_000;

export interface RecordContent<T> {
  key: T | null;
  value: T | null;
}

const lowered = (texts: string[]): string[] => [...new Set(texts.map((text) => text.toLowerCase()))];

// Connect's JSON converter may wrap a record in an envelope, and a path may start inside that or outside.
const inOrOutOfEnvelope = (field: string): string[] => [field, `payload.${field}`, field.replace(/^payload\./i, "")];

/** A field of a row is in both of the states that a Debezium event holds. */
function inEitherState(field: string): string[] {
  const own = field.replace(/^(payload\.)?((before|after)\.)?/i, "");
  return [field, `before.${own}`, `after.${own}`];
}

const pathsOf = (fields: MaskedField[], spread = (field: string): string[] => [field]): string[] =>
  lowered(fields.flatMap(({ field }) => (field === null ? [] : spread(field).flatMap(inOrOutOfEnvelope))));

// Looser than the test for an event, so that one which has been reshaped is masked too.
const HOLDS_STATE = /"(before|after)"\s*:\s*"?\{/i;

/** Whether a record has any of these fields. A key that is no JSON object is masked whole, so it counts as having them. */
export function fieldFinder(fields: MaskedField[]): (record: RecordContent<Buffer>) => boolean {
  const paths = pathsOf(fields, inEitherState);
  const has = (bytes: Buffer | null, otherwise: boolean): boolean => {
    const reading = bytes && readJson(bytes.toString("utf8"), paths);
    return reading ? reading.masked.length > 0 : otherwise;
  };
  const [inKey, inValue] = (["key", "value"] as const).map((side) => fields.some(({ from }) => from === side));
  return ({ key, value }) => (inKey === true && has(key, true)) || (inValue === true && has(value, false));
}

/** Gives a record's key and value as text with nothing masked in it. What cannot be read is withheld whole. */
export function recordMasker(fields: MaskedField[]): (record: RecordContent<Buffer>) => RecordContent<string> {
  const inValues = fields.filter(({ from }) => from === "value");
  const [valuePaths, eventPaths] = [pathsOf(inValues), pathsOf(inValues, inEitherState)];
  // A key is often made of the value's own fields.
  const keyPaths = pathsOf(fields, (field) => [field, field.replace(/^(before|after)\./i, "")]);
  const wholeKey = fields.some(({ from, field }) => from === "key" && field === null);
  const needsJsonKey = fields.some(({ from }) => from === "key");
  const names = keyPaths.map((path) => path.slice(path.lastIndexOf(".") + 1));
  const isJsonWithField = (said: string): boolean =>
    said.includes('"') && (said.includes("\\u") || names.some((name) => said.includes(name)));

  return (record) => {
    const [key = null, value = null] = [record.key?.toString("utf8"), record.value?.toString("utf8")];
    const inValue = value === null ? null : readJson(value, HOLDS_STATE.test(value) ? eventPaths : valuePaths);
    const inKey = key === null || wholeKey ? null : readJson(key, keyPaths);
    const plainKey = key === null || inKey ? [] : [key, ...(readJson(key, "all")?.values ?? [])];
    const secrets = lowered([...(inValue?.values ?? []), ...(inKey?.values ?? []), ...(needsJsonKey ? plainKey : [])]);
    const pieces = (reading: JsonReading | null): number => reading?.open.length ?? 0;
    // Without the value's masked fields to compare it with, the key could be any of them.
    if (value === null || !inValue || secrets.length * (pieces(inValue) + pieces(inKey)) > MOST_COMPARISONS) {
      return { key: key === null ? null : MASKED, value: value === null ? null : MASKED };
    }

    const telling = secrets.filter((secret) => secret.length >= SHORTEST_COPY);
    const betrays = (text: string): boolean => {
      const said = text.toLowerCase();
      return isJsonWithField(said) || telling.some((secret) => said.includes(secret));
    };
    const exact = new Set([...secrets, ...lowered(inValue.names)]);
    const betraysInKey = (text: string): boolean =>
      betrays(text) ||
      [text, ...text.split(/[^\p{L}\p{N}]+/u).filter(Boolean)].some((part) => exact.has(part.toLowerCase()));
    const shownKey = (text: string): string => {
      if (inKey) return rewriteJson(text, inKey, betraysInKey);
      const unreadable = /[\p{Cc}\uFFFD{[]/u.test(text);
      return needsJsonKey || unreadable || plainKey.some(betraysInKey) ? MASKED : text;
    };
    return { key: key === null ? null : shownKey(key), value: rewriteJson(value, inValue, betrays) };
  };
}
