import { INDEX_KINDS, UPSTREAM_KINDS } from "./connections";
import { TEMPLATE } from "./defaults";
import { checkIndex } from "./index-schema";
import { checkMirror } from "./mirror-schema";
import { closest, type Mistake } from "./mistake";
import { Part } from "./part";
import { checkUpstream } from "./upstream-schema";

/** Each key that names a connection, and the kinds that it may name. */
const REFERENCES: [part: string, key: string, kinds: readonly string[]][] = [
  ["kafka", "connection", ["kafka"]],
  ["kafka", "registry", ["schema-registry"]],
  ["mirror", "to", ["kafka"]],
  ["mirror", "from", ["kafka"]],
  ["consumer", "connection", ["connect"]],
  ["canal", "connection", ["canal"]],
  ["sink", "connection", ["clickhouse", ...INDEX_KINDS]],
  ["upstream", "connection", UPSTREAM_KINDS],
];
const KINDS = [...REFERENCES.flatMap(([, , kinds]) => kinds), "webhook"];
const PIPELINE_ID = /^[A-Za-z0-9][\w.-]{0,99}$/;

/** The rules that span several keys. They read the file before validation, so that one report has every mistake. */
export function checkRelations(document: unknown): Mistake[] {
  const mistakes: Mistake[] = [];
  const file = new Part(document, mistakes);
  const [connections, pipelines] = [file.at("connections"), file.at("pipelines")];
  const kindAt = ({ text }: Part): unknown => text !== undefined && connections.at(text).keys?.kind;
  for (const name of namesIn(connections)) checkConnection(connections.at(name));
  for (const id of namesIn(pipelines)) {
    const pipeline = pipelines.at(id);
    if (!PIPELINE_ID.test(id))
      pipeline.refuse("A pipeline's name takes up to 100 letters, digits, dots, dashes and underscores.");
    if (connections.keys) checkReferences(pipeline, connections);
    if (INDEX_KINDS.some((kind) => kind === kindAt(pipeline.at("sink").at("connection")))) checkIndex(pipeline);
    else checkTable(pipeline);
    checkTopics(pipeline);
    checkMirror(pipeline);
    checkUpstream(pipeline, kindAt(pipeline.at("upstream").at("connection")));
    if (connections.keys) checkNotify(pipeline, connections);
  }
  if (pipelines.has(TEMPLATE)) {
    const why =
      "Discovered pipelines end in ClickHouse, each with topics of its own. Move this to the pipelines that need it.";
    file.at("defaults").forbid(["mirror", "upstream", "canal"], why);
  }
  return mistakes;
}

const namesIn = ({ keys = {} }: Part): string[] => Object.keys(keys);

const namesOfKind = (connections: Part, kinds: readonly unknown[]): string[] =>
  namesIn(connections).filter((name) => kinds.includes(connections.at(name).keys?.kind));

function checkConnection(connection: Part): void {
  if (namesIn(connection.at("headers")).some((header) => /^authorization$/i.test(header)) && connection.has("token")) {
    connection.at("token").refuse("The headers already hold Authorization. Remove one.");
  } else if (connection.keys?.kind === "connect" && connection.has("password")) {
    connection.require("username", "A password needs a username.");
  }
}

/** What to write where a connection of one of these kinds is needed. `unknown` is a name that none has. */
function adviceOn(connections: Part, kinds: readonly string[], unknown?: string): string {
  const fitting = namesOfKind(connections, kinds);
  if (fitting.length === 0) return `Add one with kind: ${kinds.join(" or ")} under connections.`;
  const meant = unknown === undefined ? undefined : closest(unknown, fitting);
  return meant ? `Did you mean "${meant}"?` : `Use ${fitting.join(" or ")}.`;
}

function checkReferences(pipeline: Part, connections: Part): void {
  for (const [part, key, kinds] of REFERENCES) {
    const name = pipeline.at(part).at(key);
    if (name.text === undefined) continue;
    const actual = connections.at(name.text).keys?.kind;
    if (!namesIn(connections).includes(name.text)) {
      name.refuse(`No connection has this name. ${adviceOn(connections, kinds, name.text)}`);
    } else if (typeof actual === "string" && KINDS.includes(actual) && !kinds.includes(actual)) {
      const needed = kinds.join(" or ");
      name.refuse(
        `This names a ${actual} connection, where a ${needed} one is needed. ${adviceOn(connections, kinds)}`,
      );
    }
  }
}

function checkNotify(pipeline: Part, connections: Part): void {
  for (const name of pipeline.at("watch").at("notify").items()) {
    if (!name.text || namesOfKind(connections, ["webhook"]).includes(name.text)) continue;
    name.refuse(`No webhook has this name. ${adviceOn(connections, ["webhook"], name.text)}`);
  }
}

const SEVERAL = ["topics", "topicPattern"];

function checkTopics(pipeline: Part): void {
  const kafka = pipeline.at("kafka");
  const single =
    ["mirror", "upstream"].find((key) => pipeline.has(key)) ?? (pipeline.at("sink").has("index") && "an index");
  if (single) kafka.forbid(SEVERAL, `With ${single}, a pipeline has one topic. Write one for each, with topic: orders`);
  else
    kafka.forbid(
      ["topic", ...SEVERAL].filter((key) => kafka.has(key)).slice(1),
      "Give only one of topic, topics and topicPattern.",
    );
}

/** A pipeline with no index ends in a table, or at a mirror's target. */
function checkTable(pipeline: Part): void {
  const [mirror, consumer, sink] = [pipeline.at("mirror"), pipeline.at("consumer"), pipeline.at("sink")];
  if (!mirror.keys || mirror.has("from") || pipeline.has("consumer") || pipeline.has("sink")) {
    pipeline.require("consumer", "Add consumer: { connection: workers, connector: orders-sink }");
    pipeline.require("sink", "Add sink: { connection: warehouse, database: shop, table: orders }");
  }
  const needsIndex = "This needs a sink whose connection is of the kind elasticsearch or opensearch.";
  sink.forbid(["index"], needsIndex);
  pipeline.forbid(["canal"], needsIndex);
  if (consumer.has("connector")) {
    consumer.require("connection", "Name the connect connection that runs this connector.");
  } else if (consumer.has("connection")) {
    consumer.require("connector", "Name the connector, or remove connection and name only a group.");
  } else if (consumer.has("group")) {
    const why = "With no connector named it cannot be discovered.";
    const kafka = pipeline.at("kafka");
    if (!SEVERAL.some((key) => kafka.has(key))) kafka.require("topic", `${why} Add topic: orders`);
    sink.require("database", `${why} Add database: shop`);
    sink.require("table", `${why} Add table: orders`);
  } else consumer.require("group", "Name the consumer group, or a connection and a connector.");
}
