import { clip } from "@/lib/wording/count";
import type { Mask } from "../masking/mask";
import { withoutHtml } from "./html";

/** Connect wraps a failure several times over. ClickHouse's own message, or else the last cause, is the real one. */
export function rootCauseOf(trace: string): string {
  const lines = trace.split(/\r?\n/);
  const fromClickHouse = lines.findLast((line) => /Code: \d+\. DB::/.test(line));
  if (fromClickHouse) return tidyClickHouseError(fromClickHouse.slice(fromClickHouse.search(/Code: \d+\. DB::/)));
  const line = lines.findLast((candidate) => candidate.startsWith("Caused by: ")) ?? lines[0] ?? "";
  // A page that the line quotes goes on over the lines after it.
  const cause = withoutHtml(line) === line ? line : withoutHtml(trace.slice(trace.lastIndexOf(line)));
  return clip(cause.replace(/^Caused by: /, "").replace(/^(?:[a-z]\w*\.)+(?=[A-Z])/, ""), 400);
}

/** The root cause, as a fact may hold it. */
export function causeIn(trace: string, mask: Mask | null): string {
  const cause = rootCauseOf(trace);
  return mask?.cause(cause, trace) ?? cause;
}

/** One line, without the stretch of the batch that a parse error quotes: it is mostly of other records. */
export function tidyClickHouseError(message: string): string {
  const line = (message.split("\n")[0] ?? "")
    .replace(/DB::\w*Exception: /g, "")
    .replace(/\s*\(version .*$/, "")
    .replace(/ before: '.*': (?=\(while |\(at row )/, " ")
    .replace(/\): \(at row/, ") (at row")
    .replace(/\s*: While executing \w+\./g, "");
  return clip(line, 400).trim();
}
