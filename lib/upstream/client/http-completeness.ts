import { isLosslessNumber } from "lossless-json";
import { SourceError } from "@/lib/core/evidence/source-error";
import { clip, formatCount } from "@/lib/wording/count";

/** A value that stands beside the list or the count: a key of the JSON, a header or a parameter of the address. */
export interface Remark {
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

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isLosslessNumber(value);
}

/** The keys of a JSON answer at any depth, but not those inside its lists. */
export function remarksIn(document: unknown): Remark[] {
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
export function checkNoFailure(remarks: Remark[]): void {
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
export function checkOnlyPage(remarks: Remark[], length: number): void {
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
