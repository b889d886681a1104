import type { UpstreamSource } from "@/lib/model/pipeline";
import { splitStatement, unusedBounds } from "@/lib/upstream/client/placeholders";
import type { KeyPath, Mistake } from "./mistake";
import { COUNT_QUERY } from "./upstream-schema";

type Kind = UpstreamSource["kind"];

export const UPSTREAM_KINDS: Kind[] = ["postgres", "mysql", "http"];

const PATH = '"/orders?since=:from&until=:to"';
const SECRET_PARAMETER = /[?&]([\w-]*(token|secret|password|api[_-]?key|access[_-]?key)|key|auth)=/i;

/** The rules for a pipeline's `upstream`. `kind` is its connection's, where that is known and fits. */
export function checkUpstream(
  path: KeyPath,
  upstream: Partial<Record<string, unknown>>,
  kind: Kind | undefined,
  hasIdentity: boolean,
): Mistake[] {
  const at = (key: string, text: string): Mistake => ({ path: [...path, key], text });
  const [gives, another] = (["count", "ids"] as const).filter((key) => Object.hasOwn(upstream, key));
  if (gives === undefined) {
    return [{ path, text: `This needs count or ids. Add ${kind === "http" ? `count: ${PATH}` : COUNT_QUERY}` }];
  }
  if (another !== undefined) return [at("count", "Give count or ids, not both. The ids are counted.")];

  const mistakes: Mistake[] = [];
  if (gives === "ids" && !hasIdentity) {
    mistakes.push(at("ids", "Ids need an identity to be matched by. Add identity: { field: id }, or use count."));
  }
  if (kind === undefined) return mistakes;
  const template = upstream[gives];
  const problem = typeof template === "string" && template.trim() !== "" ? problemWith(template.trim(), kind) : null;
  if (problem) mistakes.push(at(gives, problem));
  const idle = Object.entries(idleKeys(kind, gives)).filter(([key]) => upstream[key] !== undefined);
  return [...mistakes, ...idle.map(([key, why]) => at(key, `${why} Remove it.`))];
}

function idleKeys(kind: Kind, gives: UpstreamSource["gives"]): Record<string, string> {
  const httpOnly = "This is only for an http connection. A query selects its own columns.";
  if (kind !== "http") return { field: httpOnly, idColumn: httpOnly };
  const timezone = "This is only for a database. An endpoint gets the window in UTC.";
  return gives === "ids" ? { timezone } : { timezone, idColumn: "This is only for ids." };
}

function problemWith(template: string, kind: Kind): string | null {
  if (kind === "http") {
    if (!/^[/?][^\s#]*$/.test(template)) return `This must be a path that starts with /, with no spaces or #: ${PATH}`;
    if (SECRET_PARAMETER.test(template)) {
      return "This path has credentials in it, and is shown in the evidence. Use the connection's token or headers.";
    }
  } else if (splitStatement(template, kind).rest !== "") {
    return "This holds more than one statement. Keep only the SELECT.";
  }
  const unused = unusedBounds(template, kind).map((bound) => `:${bound}`);
  if (unused.length === 0) return null;
  const fix = kind === "http" ? `: ${PATH}` : ", outside quotes: WHERE created_at >= :from AND created_at < :to";
  return `This does not use ${unused.join(" or ")}, so it would answer for another window. Use both${fix}`;
}
