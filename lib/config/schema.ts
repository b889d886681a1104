import { z } from "zod";
import { wholeMatch } from "@/lib/kafka/topic/java-regex";
import { DEFAULT_IMPACT } from "@/lib/model/briefing";
import { DEFAULT_LIMITS, TOPIC_NAME } from "@/lib/model/pipeline";
import { KEY_FORMATS, VALUE_FORMATS } from "@/lib/model/record-format";
import { connections } from "./connections";
import { canal } from "./index-schema";
import { mirror } from "./mirror-schema";
import { checkMasked, eventTime, identity, masked, producer, skips } from "./records-schema";
import { server, signIn } from "./sign-in-schema";
import { store } from "./store-schema";
import { upstream } from "./upstream-schema";
import {
  count,
  duration,
  expecting,
  fieldPath,
  list,
  orNull,
  refuse,
  section,
  text,
  textAsList,
  timezone,
} from "./values";
import { keep, watch } from "./watch-schema";

const AFFECTS = "affects: [Daily settlement report]";
const phrase = (example: string) => text(example).max(200, `This can be at most 200 characters: ${example}`);

const impact = section(`impact: { records: orders, destination: the warehouse, ${AFFECTS} }`, {
  records: phrase("records: orders").default(DEFAULT_IMPACT.records),
  destination: phrase("destination: the warehouse").default(DEFAULT_IMPACT.destination),
  affects: z.preprocess(textAsList, list(phrase(AFFECTS), AFFECTS)).default([]),
  amount: section("amount: { field: total, unit: EUR }", {
    field: fieldPath("field: total"),
    unit: phrase("unit: EUR"),
    decimals: count("decimals: 2")
      .refine((places) => places <= 18, "This can be at most 18: decimals: 2")
      .optional(),
  }).optional(),
});

const format = <Name extends string>(key: string, names: readonly Name[]) =>
  z.enum(names, `This must be one of ${names.join(", ")}: ${key}: avro`);

const [TOPICS, PATTERN] = ["topics: [orders, refunds]", "topicPattern: orders-.*"];
const topicName = (example: string, hint = "") =>
  text(example).regex(
    TOPIC_NAME,
    `This must be one topic's name: letters, digits, dots, dashes and underscores.${hint}`,
  );

const pattern = (example: string) =>
  text(example).refine(
    (typed) => wholeMatch(typed) !== null,
    `This must be a regular expression, as in topics.regex: ${example}`,
  );

const kafka = section("kafka: { connection: events, topic: orders }", {
  connection: text("connection: events"),
  topic: topicName("topic: orders", " For several, use topics or topicPattern.").optional(),
  topics: z.preprocess(textAsList, list(topicName(TOPICS), TOPICS).min(1, `Name at least one: ${TOPICS}`)).optional(),
  topicPattern: pattern(PATTERN).optional(),
  registry: text("registry: schemas").optional(),
  format: format("format", VALUE_FORMATS).default("auto"),
  keyFormat: format("keyFormat", KEY_FORMATS).default("auto"),
}).superRefine((entry, ctx) => {
  const needy = [entry.format, entry.keyFormat].find((named) => named === "avro" || named === "protobuf");
  if (needy === undefined || entry.registry !== undefined) return;
  const message = `This is missing. Records in ${needy} cannot be read without their schemas. Add a connection of the kind schema-registry, and name it here: registry: schemas`;
  refuse(ctx, "registry", message);
});

const aboveZero = (example: string) =>
  count(example).refine((records) => records > 0, `This must be above zero: ${example}`);

const limits = section("limits: { callTimeout: 20s }", {
  callTimeout: duration("callTimeout: 20s").default(DEFAULT_LIMITS.callTimeoutMs),
  runTimeout: duration("runTimeout: 10m").default(DEFAULT_LIMITS.runTimeoutMs),
  maxRecords: aboveZero("maxRecords: 1000000").default(DEFAULT_LIMITS.maxRecords),
  maxScannedRecords: aboveZero("maxScannedRecords: 20000000").default(DEFAULT_LIMITS.maxScannedRecords),
  fullCheckRecords: count("fullCheckRecords: 50000").default(DEFAULT_LIMITS.fullCheckRecords),
  stalledAfter: duration("stalledAfter: 2m").default(DEFAULT_LIMITS.stalledAfterMs),
});

const pipeline = section("the keys kafka, consumer and sink under it", {
  timezone: timezone.default("UTC"),
  kafka,
  consumer: section("consumer: { connection: workers, connector: orders-sink }", {
    connection: text("connection: workers").optional(),
    connector: text("connector: orders-sink").optional(),
    group: orNull(text("group: connect-orders-sink")),
    dlq: orNull(text("dlq: orders-dlq")),
  }).optional(),
  sink: section("sink: { connection: warehouse, database: shop, table: orders }", {
    connection: text("connection: warehouse"),
    database: orNull(text("database: shop")),
    table: orNull(text("table: orders")),
    index: text("index: orders").optional(),
  }).optional(),
  producer: producer.optional(),
  mirror: mirror.optional(),
  canal: canal.optional(),
  upstream: upstream.optional(),
  identity: orNull(identity),
  eventTime: orNull(eventTime),
  offsets: section("offsets: { partition: kafka_partition, offset: kafka_offset }", {
    topic: text("topic: kafka_topic").optional(),
    partition: text("partition: kafka_partition"),
    offset: text("offset: kafka_offset"),
  }).optional(),
  skips: skips.optional(),
  masked: masked.optional(),
  impact: impact.optional(),
  watch: watch.optional(),
  limits: limits.prefault({}),
}).superRefine(checkMasked);
export type PipelineEntry = z.output<typeof pipeline>;

const EXCEPT = "except: [staging-.*]";

const discover = z.preprocess(
  (value): unknown => (value === "true" ? {} : value === "false" ? undefined : value),
  section(`discover: true, or discover: { ${EXCEPT} }`, {
    except: z.preprocess(textAsList, list(pattern(EXCEPT), EXCEPT)).default([]),
  }).optional(),
);

export const fileSchema = section("the keys connections and pipelines, as in docs/clickhouse.md", {
  connections,
  pipelines: z.record(z.string(), pipeline, {
    error: expecting("a set of named pipelines", "pipelines: { orders: { kafka: …, consumer: …, sink: … } }"),
  }),
  // Its keys are checked in the pipelines that take them.
  defaults: z
    .looseObject({}, { error: expecting("a set of keys", "defaults: { kafka: { connection: events } }") })
    .optional(),
  discover: discover.optional(),
  keep: keep.optional(),
  server: server.optional(),
  signIn: signIn.optional(),
  store: store.optional(),
});
export type ConfigFile = z.output<typeof fileSchema>;
