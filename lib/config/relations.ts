import { closest } from "./closest";
import { checkIndex, INDEX_KINDS } from "./index-schema";
import { checkMirror } from "./mirror-schema";
import type { KeyPath, Mistake } from "./mistake";
import { checkUpstream, UPSTREAM_KINDS } from "./upstream-schema";
import { keysOf, type Keys } from "./values";
import { checkNotify } from "./watch-schema";

/** Each key that names a connection, and the kinds that it may name. */
const REFERENCES: [part: string, key: string, kinds: string[]][] = [
  ["kafka", "connection", ["kafka"]],
  ["kafka", "registry", ["schema-registry"]],
  ["mirror", "to", ["kafka"]],
  ["mirror", "from", ["kafka"]],
  ["consumer", "connection", ["connect"]],
  ["canal", "connection", ["canal"]],
  ["sink", "connection", ["clickhouse", ...INDEX_KINDS]],
  ["upstream", "connection", UPSTREAM_KINDS],
];
const PIPELINE_ID = /^[A-Za-z0-9][\w.-]{0,99}$/;

/**
 * The rules that span several keys. They read the file before validation, passing over whatever has the wrong shape,
 * so that their mistakes come in the same report as the schema's.
 */
export function checkRelations(document: unknown): Mistake[] {
  const connections = keysOf(keysOf(document)?.connections);
  const pipelines = keysOf(keysOf(document)?.pipelines);
  return [
    ...Object.entries(connections ?? {}).flatMap(([name, entry]) => checkConnection(name, keysOf(entry) ?? {})),
    ...Object.entries(pipelines ?? {}).flatMap(([id, entry]) => {
      const path = ["pipelines", id];
      const pipeline = keysOf(entry) ?? {};
      const badId = { path, text: "A pipeline's name takes up to 100 letters, digits, dots, dashes and underscores." };
      return [
        ...(PIPELINE_ID.test(id) ? [] : [badId]),
        ...(connections ? checkReferences(path, pipeline, connections) : []),
        ...(keysOf(entry) ? checkParts(path, pipeline, connections ?? {}) : []),
        ...(pipeline.mirror === undefined ? [] : checkMirror(path, pipeline)),
        ...checkSource(path, pipeline, connections ?? {}),
        ...(connections ? checkNotify(path, pipeline, connections) : []),
      ];
    }),
  ];
}

function kindAmong<Kind extends string>(kinds: readonly Kind[], connection: unknown): Kind | undefined {
  return kinds.find((kind) => kind === keysOf(connection)?.kind);
}

function checkConnection(name: string, { kind, username, password, token, headers }: Keys): Mistake[] {
  if (token !== undefined && Object.keys(keysOf(headers) ?? {}).some((header) => /^authorization$/i.test(header))) {
    return [{ path: ["connections", name, "token"], text: "The headers already hold Authorization. Remove one." }];
  }
  if (kind !== "connect" || password === undefined || username !== undefined) return [];
  return [{ path: ["connections", name, "username"], text: "This is missing. A password needs a username." }];
}

function checkReferences(path: KeyPath, pipeline: Keys, connections: Keys): Mistake[] {
  return REFERENCES.flatMap(([part, key, kinds]): Mistake[] => {
    const name = keysOf(pipeline[part])?.[key];
    if (typeof name !== "string") return [];
    const at = [...path, part, key];
    const kind = kinds.join(" or ");
    const fitting = Object.keys(connections).filter((other) => kindAmong(kinds, connections[other]));
    const fix = fitting.length > 0 ? `Use ${fitting.join(" or ")}.` : `Add one with kind: ${kind} under connections.`;
    if (!Object.hasOwn(connections, name.trim())) {
      const meant = closest(name, fitting);
      return [{ path: at, text: `No connection has this name. ${meant ? `Did you mean "${meant}"?` : fix}` }];
    }
    const actual = kindAmong([...REFERENCES.flatMap(([, , some]) => some), "webhook"], connections[name.trim()]);
    if (actual === undefined || kinds.includes(actual)) return [];
    return [{ path: at, text: `This names a ${actual} connection, where a ${kind} one is needed. ${fix}` }];
  });
}

function checkSource(path: KeyPath, pipeline: Keys, connections: Keys): Mistake[] {
  const upstream = keysOf(pipeline.upstream);
  if (!upstream) return [];
  const connection = typeof upstream.connection === "string" ? connections[upstream.connection.trim()] : undefined;
  const kind = kindAmong(UPSTREAM_KINDS, connection);
  const hasIds = Object.hasOwn(pipeline, "identity") || keysOf(pipeline.sink)?.index !== undefined;
  return checkUpstream([...path, "upstream"], upstream, kind, hasIds);
}

/** A pipeline ends in a table, in an index, or at a mirror's target. */
function checkParts(path: KeyPath, pipeline: Keys, connections: Keys): Mistake[] {
  const absent = (part: string, example: string): Mistake[] =>
    Object.hasOwn(pipeline, part) ? [] : [{ path: [...path, part], text: `This is missing. Add ${example}` }];
  const onlyMirrors = keysOf(pipeline.mirror) && keysOf(pipeline.mirror)?.from === undefined;
  const isBare = pipeline.consumer === undefined && pipeline.sink === undefined;
  const sink = keysOf(pipeline.sink);
  const isIndex = typeof sink?.connection === "string" && kindAmong(INDEX_KINDS, connections[sink.connection.trim()]);
  if (isIndex) return [...absent("consumer", "consumer: { group: g1 }"), ...checkIndex(path, pipeline)];
  const needsIndex = "This needs a sink whose connection is of the kind elasticsearch or opensearch.";
  const strays = [
    ...(sink?.index === undefined ? [] : [{ path: [...path, "sink", "index"], text: needsIndex }]),
    ...(pipeline.canal === undefined ? [] : [{ path: [...path, "canal"], text: needsIndex }]),
  ];
  if (onlyMirrors && isBare) return strays;
  return [
    ...absent("consumer", "consumer: { connection: workers, connector: orders-sink }"),
    ...absent("sink", "sink: { connection: warehouse, database: shop, table: orders }"),
    ...strays,
    ...checkConsumer(path, pipeline),
  ];
}

function checkConsumer(path: KeyPath, pipeline: Keys): Mistake[] {
  const consumer = keysOf(pipeline.consumer);
  if (!consumer) return [];
  const missing = (part: string, key: string, fix: string): Mistake[] => {
    const keys = keysOf(pipeline[part]);
    return keys && keys[key] === undefined ? [{ path: [...path, part, key], text: `This is missing. ${fix}` }] : [];
  };
  if (consumer.connector !== undefined) {
    return missing("consumer", "connection", "Name the connect connection that runs this connector.");
  }
  if (consumer.connection !== undefined) {
    return missing("consumer", "connector", "Name the connector, or remove connection and name only a group.");
  }
  if (consumer.group === undefined) {
    return missing("consumer", "group", "Name the consumer group, or a connection and a connector.");
  }
  const why = "With no connector named it cannot be discovered.";
  return [
    ...missing("kafka", "topic", `${why} Add topic: orders`),
    ...missing("sink", "database", `${why} Add database: shop`),
    ...missing("sink", "table", `${why} Add table: orders`),
  ];
}
