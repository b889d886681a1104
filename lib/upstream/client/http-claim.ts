import { isLosslessNumber, parse, stringify } from "lossless-json";
import { SourceError } from "@/lib/core/evidence/source-error";
import { parseCount } from "@/lib/input/count";
import { hasColumns, wantedColumns } from "@/lib/input/ids/columns";
import { isRecord, looksLikeJson } from "@/lib/input/ids/json";
import { parseIds } from "@/lib/input/ids/parse-ids";
import { readRows } from "@/lib/input/ids/rows";
import type { FieldMapping, HttpUpstream } from "@/lib/model/pipeline";
import { clip, formatCount, listed } from "@/lib/wording/count";

/** A value that stands beside the list or the count: a key of the JSON, a header or a parameter of the address. */
interface Remark {
  name: string;
  /** Empty for null. An object or a list is empty or "…". */
  text: string;
}

// Matched against the name in lower case, without its separators or a header's "x-".
const FAILURE = /^(errors?|error(message|code)|exception|fault)$/;
const SUCCESS = /^(ok|success)$/;
const MORE =
  /^(next.*|odatanextlink|has(more|next).*|more|(is)?(truncated|partial)|incomplete.*|timedout|cursor|continuation.*|continue|scrollid|lastevaluatedkey)$/;
const LAST = /^((is)?last(page)?|done|complete)$/;
const TOTAL = /^(count|odatacount|total(count|items|elements|results|records|rows|size|entries|hits)?|numfound)$/;
const PAGES = /^((total|num)?pages|pagecount|lastpage)$/;
const PAGE_SIZE = /^(limit|perpage|pagesize|maxresults|top)$/;

const plain = (name: string): string => name.toLowerCase().replace(/^x-|[^a-z]/g, "");
const isSet = (text: string): boolean => !/^(|false|0)$/i.test(text);

/** The keys of a JSON answer at any depth, but not those inside its lists. */
function remarksIn(document: unknown): Remark[] {
  if (!isRecord(document)) return [];
  return Object.entries(document).flatMap(([name, value]) => [{ name, text: textOf(value) }, ...remarksIn(value)]);
}

function textOf(value: unknown): string {
  if (isLosslessNumber(value)) return value.value;
  if (typeof value === "string" || typeof value === "boolean") return String(value);
  return typeof value === "object" && value !== null && Object.keys(value).length > 0 ? "…" : "";
}

export function remarksOn(url: string, headers: Headers): Remark[] {
  const sizes = [...new URL(url).searchParams].filter(([name]) => PAGE_SIZE.test(plain(name)));
  const hasNext = /rel\s*=\s*"?[^",;]*\bnext\b/i.test(headers.get("link") ?? "");
  const total = /\/(\d+)$/.exec(headers.get("content-range") ?? "")?.[1];
  return [
    ...[...headers, ...sizes].map(([name, text]) => ({ name, text })).filter(({ name }) => !/^(x-)?nextjs/.test(name)),
    ...(hasNext ? [{ name: "next", text: "a Link header" }] : []),
    ...(total ? [{ name: "total", text: total }] : []),
  ];
}

/** Some services answer 200 with an empty list and an error beside it. */
function checkNoFailure(remarks: Remark[]): void {
  const failure = remarks.find(({ name, text }) => {
    const key = plain(name);
    if (key === "status") return /^(error|fail(ed|ure)?|[45]\d\d)$/i.test(text);
    return FAILURE.test(key) ? isSet(text) : SUCCESS.test(key) && text === "false";
  });
  if (!failure) return;
  throw new SourceError(
    `The endpoint answered 200 but reports a failure (${failure.name}: ${clip(failure.text, 200)}).`,
    "Paste the command in the evidence to see the whole answer, and look at the service's log.",
  );
}

/** The ids on later pages would go unchecked, and the stage would be clear without them. */
function checkOnlyPage(remarks: Remark[], length: number): void {
  const valuesOf = (pattern: RegExp) => remarks.filter(({ name }) => pattern.test(plain(name)));
  const numbers = (pattern: RegExp) => valuesOf(pattern).filter(({ text }) => /^\d+$/.test(text));
  const isSaidWhole = numbers(TOTAL).some(({ name, text }) => plain(name) !== "count" && Number(text) === length);
  const [sign] = [
    ...valuesOf(MORE).filter(({ text }) => isSet(text)),
    ...valuesOf(LAST).filter(({ text }) => text === "false"),
    ...numbers(TOTAL).filter(({ text }) => Number(text) > length),
    ...numbers(PAGES).filter(({ text }) => Number(text) > 1),
    ...numbers(PAGE_SIZE).filter(({ text }) => length > 0 && Number(text) === length && !isSaidWhole),
  ];
  if (!sign) return;
  throw new SourceError(
    `The answer looks like one page of several: it covers ${formatCount(length)}, and has \`${sign.name}\`.`,
    "Rowtrace does not follow pages. Ask for all ids at once in `upstream.ids`, investigate a shorter window, or read the total with `upstream.count`.",
  );
}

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
  return parseIds(json, identity, idColumn).ids;
}

function idsFromText({ body, remarks }: HttpAnswer, identity: FieldMapping[], idColumn?: string): string[][] {
  const wanted = wantedColumns(identity, idColumn);
  const rows = readRows(body, wanted);
  const hasHeader = hasColumns(rows[0]?.cells ?? [], wanted);
  const ids = hasHeader && rows.length === 1 ? [] : parseIds(body, identity, idColumn).ids;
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
