import { isLosslessNumber, parse, stringify } from "lossless-json";
import { SourceError } from "@/lib/core/evidence/source-error";
import { parseCount } from "@/lib/input/count";
import { hasColumns, wantedColumns } from "@/lib/input/ids/columns";
import { looksLikeJson } from "@/lib/input/ids/json";
import { parseIds } from "@/lib/input/ids/parse-ids";
import { readRows } from "@/lib/input/ids/rows";
import type { FieldMapping, HttpUpstream } from "@/lib/model/pipeline";
import { listed } from "@/lib/wording/count";
import { checkNoFailure, checkOnlyPage, isRecord, remarksIn, type Remark } from "./http-completeness";

export interface HttpAnswer {
  contentType: string;
  body: string;
  /** What the headers and the address say about pages. */
  remarks: Remark[];
}

const SEE_ANSWER = "Paste the command in the evidence to see the answer.";
const JSON_LINES = /ndjson|jsonl/;

export function countFromAnswer(answer: HttpAnswer, source: HttpUpstream): number {
  if (!isJson(answer, source)) return parseCount(answer.body);
  const document = parseJson(answer.body);
  const remarks = remarksIn(document);
  checkNoFailure(remarks);
  const value = valueAt(document, source.field);
  if (typeof value !== "string" && !isLosslessNumber(value)) throw notFound("a count", value, source.field);
  const count = parseCount(String(value));
  // A count above what the page lists is a total, which more pages do not change.
  const lists = isRecord(document) ? Object.values(document).filter(Array.isArray) : [];
  if (lists.some((list) => list.length === count)) checkOnlyPage([...remarks, ...answer.remarks], count);
  return count;
}

export function idsFromAnswer(answer: HttpAnswer, source: HttpUpstream, identity: FieldMapping[]): string[][] {
  const idColumn = source.idColumn ?? undefined;
  if (!isJson(answer, source)) return idsFromText(answer, identity, idColumn);
  const lines = answer.body.split("\n").filter((line) => line.trim() !== "");
  const document = JSON_LINES.test(answer.contentType) ? lines.map(parseJson) : parseJson(answer.body);
  const remarks = remarksIn(document);
  checkNoFailure(remarks);
  const list = valueAt(document, source.field);
  if (!Array.isArray(list)) throw notFound("a list", list, source.field);
  // An object with one key is read as an id whatever the key, and a stream may end in such an error or cursor.
  const last: unknown = list.at(-1);
  const trailer = isRecord(last) && Object.keys(last).length === 1 ? remarksIn(last) : [];
  checkNoFailure(trailer);
  checkOnlyPage([...remarks, ...trailer, ...answer.remarks], list.length);
  if (list.length === 0) return [];
  const json = stringify(list) ?? "";
  if (!looksLikeJson(json)) throw new SourceError("The list holds something other than ids.", SEE_ANSWER);
  return parseIds(json, identity, idColumn);
}

function idsFromText({ body, remarks }: HttpAnswer, identity: FieldMapping[], idColumn?: string): string[][] {
  const wanted = wantedColumns(identity, idColumn);
  const rows = readRows(body, wanted);
  const hasHeader = hasColumns(rows[0]?.cells ?? [], wanted);
  const ids = hasHeader && rows.length === 1 ? [] : parseIds(body, identity, idColumn);
  const values = ids.flat();
  // "Unauthorized" and "Error 503" are well-formed lists of one id.
  if (!hasHeader && (values.some((value) => /\s/.test(value)) || !values.some((value) => /\d/.test(value)))) {
    throw new SourceError(
      "The answer reads like a message, not a list of ids.",
      `${SEE_ANSWER} If these are ids, send them as JSON or under a header line.`,
    );
  }
  checkOnlyPage(remarks, hasHeader ? rows.length - 1 : Math.max(rows.length, ids.length));
  return ids;
}

function isJson({ contentType, body }: HttpAnswer, { field }: HttpUpstream): boolean {
  return field !== null || contentType.includes("json") || looksLikeJson(body);
}

function parseJson(text: string): unknown {
  try {
    return parse(text);
  } catch {
    throw new SourceError(
      "The answer is not valid JSON.",
      `${SEE_ANSWER} JSON Lines need the type application/x-ndjson, and text takes no \`upstream.field\`.`,
    );
  }
}

function valueAt(document: unknown, field: string | null): unknown {
  let value = document;
  for (const key of field?.split(".") ?? []) {
    if (!isRecord(value) || !Object.hasOwn(value, key)) {
      throw new SourceError(`The answer has no \`${field ?? ""}\`.${keysOf(value)}`, "Correct `upstream.field`.");
    }
    value = value[key];
  }
  return value;
}

function notFound(what: string, value: unknown, field: string | null): SourceError {
  return new SourceError(
    `${field === null ? "The answer" : `\`${field}\` in the answer`} is not ${what}.${keysOf(value)}`,
    `Set \`upstream.field\` to the dotted path of ${what} in the JSON.`,
  );
}

function keysOf(value: unknown): string {
  const keys = isRecord(value) ? Object.keys(value).map((key) => `\`${key}\``) : [];
  return keys.length > 0 ? ` The keys there are ${listed(keys)}.` : "";
}
