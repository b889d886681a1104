import type { UpstreamSource } from "@/lib/model/pipeline";
import { splitStatement, unusedBounds } from "@/lib/upstream/client/placeholders";
import { UPSTREAM_KINDS } from "./connections";
import type { Part } from "./part";
import { fieldPath, orNull, section, text, timezone } from "./values";

const COUNT_QUERY = 'count: "SELECT count(*) FROM orders WHERE created_at >= :from AND created_at < :to"';

export const upstream = section(`upstream: { connection: shop, ${COUNT_QUERY} }`, {
  connection: text("connection: shop"),
  count: text(COUNT_QUERY).optional(),
  ids: text('ids: "SELECT id FROM orders WHERE created_at >= :from AND created_at < :to"').optional(),
  timezone: timezone.default("UTC"),
  field: orNull(fieldPath("field: data.ids")),
  idColumn: orNull(text("idColumn: order_id")),
});

const PATH = '"/orders?since=:from&until=:to"';
const SECRET_PARAMETER = /[?&]([\w-]*(token|secret|password|api[_-]?key|access[_-]?key)|key|auth)=/i;

/** The rules for a pipeline's `upstream`, whose connection says that it is of `givenKind`. */
export function checkUpstream(pipeline: Part, givenKind: unknown): void {
  const source = pipeline.at("upstream");
  const { keys } = source;
  if (!keys) return;
  const kind = UPSTREAM_KINDS.find((known) => known === givenKind);
  const [gives, another] = ["count", "ids"].filter((key) => key in keys);
  if (gives === undefined) {
    source.refuse(`This needs count or ids. Add ${kind === "http" ? `count: ${PATH}` : COUNT_QUERY}`);
    return;
  }
  if (another !== undefined) {
    source.at("count").refuse("Give count or ids, not both. The ids are counted.");
    return;
  }
  const template = source.at(gives);
  if (gives === "ids" && !Object.hasOwn(pipeline.keys ?? {}, "identity") && !pipeline.at("sink").has("index")) {
    template.refuse("Ids need an identity to be matched by. Add identity: { field: id }, or use count.");
  }
  const problem = kind && template.text && problemWith(template.text, kind);
  if (problem) template.refuse(problem);
  if (kind === "http") {
    source.forbid(["timezone"], "This is only for a database. An endpoint gets the window in UTC. Remove it.");
    if (gives === "count") source.forbid(["idColumn"], "This is only for ids. Remove it.");
  } else if (kind) {
    const httpOnly = "This is only for an http connection. A query selects its own columns. Remove it.";
    source.forbid(["field", "idColumn"], httpOnly);
  }
}

function problemWith(template: string, kind: UpstreamSource["kind"]): string | null {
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
