import { z } from "zod";
import { DEFAULT_IMPACT } from "@/lib/model/briefing";
import type { FieldMapping } from "@/lib/model/pipeline";
import {
  checkEncoding,
  clickhouseConnection,
  connectConnection,
  encodingKeys,
  registryConnection,
} from "./http-connections";
import { canal, canalConnection, indexConnection } from "./index-schema";
import { kafkaConnection } from "./kafka-schema";
import { mirror } from "./mirror-schema";
import { checkMasked, masked, producer, skips } from "./records-schema";
import { server, signIn } from "./sign-in-schema";
import { store } from "./store-schema";
import { httpConnection, mysqlConnection, postgresConnection, upstream } from "./upstream-schema";
import {
  anyAsList,
  count,
  duration,
  expecting,
  fieldPath,
  flag,
  list,
  section,
  text,
  textAsList,
  timezone,
} from "./values";
import { keep, watch, webhookConnection } from "./watch-schema";

const CONNECTION = 'events: { kind: kafka, brokers: ["127.0.0.1:9092"] }';

const connection = z.discriminatedUnion(
  "kind",
  [
    kafkaConnection,
    connectConnection,
    clickhouseConnection,
    postgresConnection,
    mysqlConnection,
    httpConnection,
    indexConnection,
    canalConnection,
    registryConnection,
    webhookConnection,
  ],
  {
    error: `A connection needs a kind, one of kafka, connect, clickhouse, schema-registry, elasticsearch, opensearch, canal, postgres, mysql, http or webhook: ${CONNECTION}`,
  },
);
export type ConnectionEntry = z.output<typeof connection>;

function mapping(example: string) {
  return section(example, {
    field: fieldPath("field: order.id").optional(),
    key: flag.optional(),
    column: text("column: id").optional(),
  }).transform(({ field, key, column }, ctx): FieldMapping => {
    const target = column ?? field?.split(".").at(-1);
    if (!field && !key) ctx.addIssue(`This needs a field, or key: true for the record's key: ${example}`);
    else if (!target) ctx.addIssue("Name the column that holds the record's key: { key: true, column: id }");
    else return { from: key ? "key" : "value", field: field ?? null, column: target };
    return z.NEVER;
  });
}

const IDENTITY = "identity: { field: id, column: id }";

const identity = z.preprocess(
  anyAsList,
  z
    .array(mapping(IDENTITY))
    .min(1, `This list is empty. Write ${IDENTITY}`)
    .refine(
      (parts) => new Set(parts.map((part) => part.column)).size === parts.length,
      "Two parts name the same column. Give each part a column of its own.",
    ),
);

const AFFECTS = "affects: [Daily settlement report]";
const phrase = (example: string) => text(example).max(200, `This can be at most 200 characters: ${example}`);

const impact = section(`impact: { records: orders, destination: the warehouse, ${AFFECTS} }`, {
  records: phrase("records: orders").default(DEFAULT_IMPACT.records),
  destination: phrase("destination: the warehouse").default(DEFAULT_IMPACT.destination),
  affects: z.preprocess(textAsList, list(phrase(AFFECTS), AFFECTS)).default([]),
});

const pipeline = section("the keys kafka, consumer and sink under it", {
  timezone: timezone.default("UTC"),
  kafka: section("kafka: { connection: events, topic: orders }", {
    connection: text("connection: events"),
    topic: text("topic: orders")
      .regex(/^[\w.-]{0,249}$/, "This must be one topic's name: letters, digits, dots, dashes and underscores.")
      .optional(),
    ...encodingKeys,
  }).superRefine(checkEncoding),
  consumer: section("consumer: { connection: workers, connector: orders-sink }", {
    connection: text("connection: workers").optional(),
    connector: text("connector: orders-sink").optional(),
    group: text("group: connect-orders-sink").optional(),
    dlq: text("dlq: orders-dlq").optional(),
  }).optional(),
  sink: section("sink: { connection: warehouse, database: shop, table: orders }", {
    connection: text("connection: warehouse"),
    database: text("database: shop").optional(),
    table: text("table: orders").optional(),
    index: text("index: orders").optional(),
  }).optional(),
  producer: producer.optional(),
  mirror: mirror.optional(),
  canal: canal.optional(),
  upstream: upstream.optional(),
  identity: identity.optional(),
  eventTime: mapping("eventTime: { field: ts, column: ts }").optional(),
  skips: skips.optional(),
  masked: masked.optional(),
  impact: impact.optional(),
  watch: watch.optional(),
  limits: section("limits: { callTimeout: 20s }", {
    callTimeout: duration("callTimeout: 20s").optional(),
    runTimeout: duration("runTimeout: 10m").optional(),
    maxRecords: count("maxRecords: 1000000")
      .refine((records) => records > 0, "This must be above zero: maxRecords: 1000000")
      .optional(),
    maxScannedRecords: count("maxScannedRecords: 20000000")
      .refine((records) => records > 0, "This must be above zero: maxScannedRecords: 20000000")
      .optional(),
    fullCheckRecords: count("fullCheckRecords: 50000").optional(),
    stalledAfter: duration("stalledAfter: 2m").optional(),
  }).optional(),
}).superRefine(checkMasked);
export type PipelineEntry = z.output<typeof pipeline>;

export const fileSchema = section("the keys connections and pipelines, as in docs/clickhouse.md", {
  connections: z.record(z.string(), connection, {
    error: expecting("a set of named connections", `connections: { ${CONNECTION} }`),
  }),
  pipelines: z.record(z.string(), pipeline, {
    error: expecting("a set of named pipelines", "pipelines: { orders: { kafka: …, consumer: …, sink: … } }"),
  }),
  keep: keep.optional(),
  server: server.optional(),
  signIn: signIn.optional(),
  store: store.optional(),
});
export type ConfigFile = z.output<typeof fileSchema>;
