import { z } from "zod";
import type { SearchIndex } from "@/lib/model/search-index";
import type { KeyPath, Mistake } from "./mistake";
import { checkTlsFitsUrl, tls } from "./tls-schema";
import { checkCredentials, expecting, httpUrl, keysOf, secret, section, text, textList, type Keys } from "./values";

export const INDEX_KINDS = ["elasticsearch", "opensearch"] as const;

const FIELDS = "fields: { student_json: student }";
const INDEX_NAME = /^(?!\.\.?$|[_+-])[^\s\\/*?"<>|,#:]{1,255}$/;

export const indexConnection = section('search: { kind: opensearch, url: "http://127.0.0.1:9200" }', {
  kind: z.literal(INDEX_KINDS),
  url: httpUrl('url: "http://127.0.0.1:9200"'),
  username: text("username: rowtrace").optional(),
  password: secret.optional(),
  apiKey: secret
    .trim()
    .regex(/^[\w+/=-]+$/, "This must be the key in its encoded form, which is one word of Base64.")
    .optional(),
  tls,
})
  .superRefine(checkTlsFitsUrl)
  .superRefine(checkCredentials("apiKey", "Give an apiKey, or a username and a password, but not both."));

export const canalConnection = section('adapter: { kind: canal, url: "http://127.0.0.1:8081" }', {
  kind: z.literal("canal"),
  url: httpUrl('url: "http://127.0.0.1:8081"'),
  tls,
}).superRefine(checkTlsFitsUrl);

export const canal = section("canal: { database: school, table: works }", {
  database: text("database: school").optional(),
  table: text("table: works").optional(),
  connection: text("connection: adapter").optional(),
  destination: text("destination: example").optional(),
  fields: z.record(z.string(), text(FIELDS), { error: expecting("a field for each column", FIELDS) }).optional(),
  ignore: textList("ignore: [updated_at]").optional(),
});

/** The rules that span the keys of a pipeline whose sink is an index, before validation. */
export function checkIndex(path: KeyPath, pipeline: Keys): Mistake[] {
  const mistakes: Mistake[] = [];
  const say = (keys: string[], said: string): void => void mistakes.push({ path: [...path, ...keys], text: said });
  const demand = (part: string, key: string, example: string): void => {
    const keys = keysOf(pipeline[part]);
    if (keys && keys[key] === undefined) say([part, key], `This is missing. Add ${example}`);
  };
  const refuse = (part: string, keys: string[], why: string): void => {
    for (const key of keys) if (keysOf(pipeline[part])?.[key] !== undefined) say([part, key], why);
  };
  demand("kafka", "topic", "topic: example, which is the adapter's instance");
  demand("consumer", "group", "group: g1, which is the adapter's groupId");
  demand("sink", "index", "index: works");
  refuse("consumer", ["connection", "connector", "dlq"], "canal-adapter is known by its group alone. Remove this.");
  refuse("sink", ["database", "table"], "An index has no such part. To name the source table, move this under canal.");
  if (keysOf(pipeline.canal)?.connection === undefined) {
    refuse("canal", ["destination"], "This needs the adapter's address. Add connection: adapter, or remove this.");
  }
  const index = keysOf(pipeline.sink)?.index;
  if (typeof index === "string" && index.trim() !== "" && !INDEX_NAME.test(index.trim())) {
    say(["sink", "index"], "This must be the name of one index or alias, with no wildcard or comma: index: works");
  }
  if (pipeline.eventTime !== undefined) say(["eventTime"], "An index has no days to misplace a row in. Remove this.");
  const identity = [pipeline.identity ?? []].flat();
  if (identity.length > 1 || identity.some((part) => keysOf(part)?.key !== undefined)) {
    say(["identity"], "For an index this is the one column that becomes _id: identity: { field: id }");
  }
  return mistakes;
}

export function buildIndex(
  connection: z.output<typeof indexConnection>,
  name: string,
  entry: z.output<typeof canal> = {},
  adapter: (name: string) => z.output<typeof canalConnection>,
): SearchIndex {
  const { url, username = null, password = null, apiKey = null, tls } = connection;
  const { database = null, table = null, fields = {}, ignore = [], destination = null } = entry;
  const adapterTls = entry.connection === undefined ? undefined : adapter(entry.connection).tls;
  return {
    connection: { url, username, password, apiKey, ...(tls && { tls }) },
    ...(adapterTls && { adapterTls }),
    target: {
      name,
      database,
      table,
      fields,
      ignored: ignore,
      adapter: entry.connection === undefined ? null : { url: adapter(entry.connection).url, destination },
    },
  };
}
