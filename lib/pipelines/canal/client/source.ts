import { stringify } from "lossless-json";
import { z } from "zod";
import { curlCommand } from "@/lib/core/evidence/curl";
import type { Answer, Recorder } from "@/lib/core/evidence/recorder";
import { PlainError } from "@/lib/core/evidence/source-error";
import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import { request } from "@/lib/core/net/http-request";
import type { IndexShape } from "@/lib/model/facts/search-index";
import { evidenceOf, observed, type Observed } from "@/lib/model/observed";
import type { IndexConnection } from "@/lib/model/search-index";
import { clip } from "@/lib/wording/count";
import { shellCommand } from "@/lib/wording/shell";
import { parseExactly } from "../messages/json";
import { hasSyntheticSource, mappingsSchema, settingsSchema, shapeOf, SOURCE_SETTINGS } from "./mapping";
import {
  count,
  coverageSchema,
  failureSchema,
  requireEveryId,
  requireNoFailedShard,
  requireShards,
  requireWholeSearch,
  shardsSchema,
} from "./partial-answers";

const LARGEST_ANSWER_BYTES = 64 * 2 ** 20;
// A server refuses a request line of more than 4 KB.
const LONGEST_FIELD_LIST = 3000;
const LONGEST_SOURCE_SHOWN = 400;
const PROFILING_REFUSED = /cannot be profiled if document level security|Profiling is not supported when DLS/;

const errorSchema = z.object({ error: failureSchema });
const documentsSchema = z.object({
  docs: z.array(
    z.object({
      _id: z.string(),
      found: z.boolean().optional(),
      _routing: z.string().optional(),
      _source: z.unknown().optional(),
      error: z.unknown().optional(),
    }),
  ),
});
const hitsSchema = coverageSchema.extend({
  hits: z.object({ hits: z.array(z.object({ _id: z.string(), _routing: z.string().optional() })) }),
});
const statsSchema = z.object({
  _shards: shardsSchema,
  // Empty where no primary answered.
  _all: z.object({
    primaries: z.object({
      docs: z.object({ count }).optional(),
      indexing: z.object({ index_total: count }).optional(),
    }),
  }),
  indices: z.record(
    z.string(),
    z.object({ shards: z.record(z.string(), z.array(z.object({ routing: z.object({ primary: z.boolean() }) }))) }),
  ),
});
const aliasesSchema = z.record(
  z.string(),
  z.object({
    aliases: z.record(
      z.string(),
      z.object({
        filter: z.unknown().optional(),
        index_routing: z.string().optional(),
        search_routing: z.string().optional(),
      }),
    ),
  }),
);

export type Document = { id: string } & ({ found: boolean; routed: boolean; source: unknown } | { error: string });

interface Read<Body> {
  title: string;
  /** The six endpoints that are ever called. None of them can write. */
  endpoint: "_mapping" | "_settings" | "_alias" | "_mget" | "_search" | "_stats/docs,indexing";
  query?: string;
  body?: object;
  schema: z.ZodType<Body>;
  /** What a missing index stands for. Without it, that is a failure. */
  ifMissing?: Body;
}

export const GRANT_READS = "Give Rowtrace's user `read`, `view_index_metadata` and `monitor` on the index.";

function remedyFor(status: number): string {
  if (status === 401) return "Check the connection's `username` and `password`, or its `apiKey`.";
  if (status === 403) return GRANT_READS;
  if (status === 404) return "Check `sink.index` and the connection's `url`.";
  if (status < 400) return "Put the address that it redirects to in the connection's `url`.";
  return "Check that the index is open and the cluster is healthy, then run again.";
}

/** The reads of one index of Elasticsearch or OpenSearch. */
export class IndexSource {
  readonly #authorization: Record<string, string> = {};

  constructor(
    private readonly connection: IndexConnection,
    readonly index: string,
    readonly recorder: Recorder,
  ) {
    const { username, password, apiKey } = connection;
    const basic = username === null ? null : Buffer.from(`${username}:${password ?? ""}`).toString("base64");
    for (const secret of [password, apiKey, basic]) recorder.redactor.learn(secret);
    if (apiKey !== null) this.#authorization.authorization = `ApiKey ${apiKey}`;
    else if (basic !== null) this.#authorization.authorization = `Basic ${basic}`;
  }

  async shape(): Promise<Observed<IndexShape>> {
    const read = { title: "Index mapping", endpoint: "_mapping", schema: mappingsSchema, ifMissing: {} } as const;
    const mapped = await this.#read(read, (answer) => {
      const value = shapeOf(answer);
      const index = value.indices.join(", ");
      const rows = [...value.fields].map(([name, { type, format }]) => [index, name, type, format]);
      return { value, columns: ["index", "field", "type", "format"], rows };
    });
    if (!mapped.ok || mapped.value.indices.length !== 1 || mapped.value.source === "off") return mapped;
    const query = `filter_path=${SOURCE_SETTINGS}`;
    const synthetic = await this.#read(
      { title: "Kind of _source", endpoint: "_settings", query, schema: settingsSchema },
      (answer) => {
        const value = hasSyntheticSource(answer);
        return { value, columns: ["synthetic"], rows: [[String(value)]] };
      },
    );
    const evidence = evidenceOf(mapped, synthetic);
    if (!synthetic.ok) return { ...synthetic, evidence };
    return observed({ ...mapped.value, ...(synthetic.value && { source: "off" }) }, evidence);
  }

  /** Whether the name is an alias with a filter or a routing value, through which only part of its index shows. */
  isNarrowed(): Promise<Observed<boolean>> {
    return this.#read({ title: "Alias", endpoint: "_alias", schema: aliasesSchema }, (answer) => {
      const own = Object.values(answer).flatMap(({ aliases }) =>
        Object.entries(aliases).flatMap(([name, limits]) => (name === this.index ? Object.keys(limits) : [])),
      );
      return { value: own.length > 0, columns: ["limited by"], rows: own.map((key) => [key]) };
    });
  }

  /** In real time, so a document counts before the index is refreshed. With no fields, no source is fetched. */
  documents(title: string, ids: string[], fields: string[]): Promise<Observed<Document[]>> {
    const list = fields.map(encodeURIComponent).join(",");
    const some = list.length > LONGEST_FIELD_LIST ? "_source=true" : `_source_includes=${list}`;
    const query = `stored_fields=_routing&${fields.length === 0 ? "_source=false" : some}`;
    return this.#read({ title, endpoint: "_mget", query, body: { ids }, schema: documentsSchema }, ({ docs }) => {
      requireEveryId(ids, docs);
      const value = docs.map(({ _id: id, found, _routing, _source: source, error }): Document => {
        return found === undefined
          ? { id, error: failureSchema.safeParse(error).data?.type ?? "error" }
          : { id, found, routed: _routing !== undefined, source };
      });
      // A document can hold a masked column under any name.
      const shows = fields.length > 0 && this.recorder.mask === null;
      const rows = value.map((document) => {
        if ("error" in document) return [document.id, document.error, ...(shows ? [null] : [])];
        const source = document.found ? clip(stringify(document.source) ?? "", LONGEST_SOURCE_SHOWN) : null;
        return [document.id, String(document.found), ...(shows ? [source] : [])];
      });
      return { value, columns: ["_id", "found", ...(shows ? ["_source"] : [])], rows };
    });
  }

  /** Which of the ids are stored with a routing value, and so on a shard that a look-up by id may not ask. */
  routed(ids: string[]): Promise<Observed<string[]>> {
    // Document-level security hides documents with no sign, but a search under it may not be profiled.
    const body = { size: ids.length, _source: false, profile: true, query: { ids: { values: ids } } };
    return this.#read(
      { title: "Missing ids on any shard", endpoint: "_search", body, schema: hitsSchema },
      (answer) => {
        requireWholeSearch(answer);
        const value = answer.hits.hits.filter((hit) => hit._routing !== undefined).map((hit) => hit._id);
        return { value, columns: ["_id with a routing value"], rows: value.map((id) => [id]) };
      },
    );
  }

  /** A count alone would miss the documents that have not been refreshed. */
  async isEmpty(): Promise<Observed<boolean>> {
    // The statistics leave out a shard that is on no node, and their totals do not tell a primary from a replica.
    const body = { _source: false, query: { match_none: {} } };
    const shards = await this.#read(
      { title: "Index shards", endpoint: "_search", body, schema: coverageSchema },
      (answer) => {
        requireWholeSearch(answer);
        return { value: answer._shards.total, columns: ["shards"], rows: [[answer._shards.total]] };
      },
    );
    if (!shards.ok) return shards;
    const empty = await this.#read(
      { title: "Index size", endpoint: "_stats/docs,indexing", query: "level=shards", schema: statsSchema },
      ({ _shards, _all, indices }) => {
        requireNoFailedShard(_shards);
        const copies = Object.values(indices).flatMap((index) => Object.values(index.shards));
        requireShards(copies.filter((own) => own.some(({ routing }) => routing.primary)).length, shards.value);
        const row = [_all.primaries.docs?.count ?? null, _all.primaries.indexing?.index_total ?? null];
        return { value: row.every((n) => n === 0), columns: ["documents", "writes"], rows: [row] };
      },
    );
    return { ...empty, evidence: [...shards.evidence, ...empty.evidence] };
  }

  #read<Body, T>(read: Read<Body>, interpret: (body: Body) => Answer<T>): Promise<Observed<T>> {
    const address = this.connection.url;
    const url = `${address}/${encodeURIComponent(this.index)}/${read.endpoint}${read.query ? `?${read.query}` : ""}`;
    const body = read.body && JSON.stringify(read.body);
    const call = { source: "index", title: read.title, text: this.#curl(url, body), address, live: true } as const;
    return this.recorder.record({ ...call, cells: HOLDS_NO_CONTENT }, async (signal) => {
      const headers = { accept: "application/json", "content-type": "application/json", ...this.#authorization };
      const init = { method: body ? "POST" : "GET", headers, body, signal, tls: this.connection.tls } as const;
      const { status, text } = await request(url, init, LARGEST_ANSWER_BYTES);
      const json = parseExactly(text);
      if (status !== 200) {
        if (PROFILING_REFUSED.test(text)) {
          throw new PlainError(
            "Document-level security may hide documents from Rowtrace's user.",
            "Give that user a role with no query on the index.",
          );
        }
        const type = errorSchema.safeParse(json).data?.error.type;
        if (type === "index_not_found_exception" && read.ifMissing) return interpret(read.ifMissing);
        throw new PlainError(`${address} answered ${status}${type ? `: ${type}` : ""}.`, remedyFor(status));
      }
      const parsed = read.schema.safeParse(json);
      if (parsed.success) return interpret(parsed.data);
      throw new PlainError(
        `${address} answered with something other than the JSON of Elasticsearch or OpenSearch.`,
        "Check that the connection's `url` is the cluster's REST address.",
      );
    });
  }

  #curl(url: string, body: string | undefined): string {
    const { username, apiKey, tls } = this.connection;
    // Given a user alone, curl asks for the password.
    const user = username === null ? [] : ["-u", username];
    const data = body === undefined ? [] : ["-H", "Content-Type: application/json", "-d", body];
    return (
      [curlCommand(url, tls, "-sS", ...user), shellCommand(...data)].join(" ").trimEnd() +
      (apiKey === null ? "" : ' -H "Authorization: ApiKey $API_KEY"')
    );
  }
}
