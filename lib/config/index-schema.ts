import { z } from "zod";
import type { Part } from "./part";
import { expecting, orNull, section, text, textList } from "./values";

const FIELDS = "fields: { student_json: student }";
const INDEX_NAME = /^(?!\.\.?$|[_+-])[^\s\\/*?"<>|,#:]{1,255}$/;

export const canal = section("canal: { database: school, table: works }", {
  database: orNull(text("database: school")),
  table: orNull(text("table: works")),
  connection: text("connection: adapter").optional(),
  destination: orNull(text("destination: example")),
  fields: z.record(z.string(), text(FIELDS), { error: expecting("a field for each column", FIELDS) }).default({}),
  ignore: textList("ignore: [updated_at]").default([]),
});

/** The rules that span the keys of a pipeline whose sink is an index, before validation. */
export function checkIndex(pipeline: Part): void {
  const [consumer, sink] = [pipeline.at("consumer"), pipeline.at("sink")];
  pipeline.require("consumer", "Add consumer: { group: g1 }");
  pipeline.at("kafka").require("topic", "Add topic: example, which is the adapter's instance");
  consumer.require("group", "Add group: g1, which is the adapter's groupId");
  sink.require("index", "Add index: works");
  consumer.forbid(["connection", "connector", "dlq"], "canal-adapter is known by its group alone. Remove this.");
  sink.forbid(["database", "table"], "An index has no such part. To name the source table, move this under canal.");
  if (!pipeline.at("canal").has("connection")) {
    pipeline
      .at("canal")
      .forbid(["destination"], "This needs the adapter's address. Add connection: adapter, or remove this.");
  }
  const index = sink.at("index");
  if (index.text && !INDEX_NAME.test(index.text)) {
    index.refuse("This must be the name of one index or alias, with no wildcard or comma: index: works");
  }
  pipeline.forbid(["eventTime"], "An index has no days to misplace a row in. Remove this.");
  const identity = pipeline.at("identity").items();
  if (identity.length > 1 || identity.some((part) => part.has("key"))) {
    pipeline.at("identity").refuse("For an index this is the one column that becomes _id: identity: { field: id }");
  }
}
