import { z } from "zod";
import { topicsOf } from "@/lib/model/mirror";
import type { Part } from "./part";
import { list, orNull, section, text, textAsList } from "./values";

const GROUPS = "groups: [billing, shipping]";
const MOST_GROUPS_NAMED = 100;

const namePart = (example: string) =>
  text(example).regex(
    /^[\w.-]{0,200}$/,
    `This is part of topics' names, so it takes letters, digits, dots, dashes and underscores: ${example}`,
  );

export const mirror = section("mirror: { to: standby, sourceAlias: A }", {
  to: text("to: standby").optional(),
  from: text("from: primary").optional(),
  sourceAlias: namePart("sourceAlias: A"),
  targetAlias: orNull(namePart("targetAlias: B")),
  naming: z.enum(["default", "identity"], "This must be default or identity: naming: identity").default("default"),
  separator: namePart('separator: "_"').default("."),
  groups: z
    .preprocess(
      textAsList,
      list(text(GROUPS), GROUPS)
        .min(1, `This list is empty. Leave it out, or write ${GROUPS}`)
        .max(MOST_GROUPS_NAMED, `This can name at most ${MOST_GROUPS_NAMED} groups.`),
    )
    .optional(),
});

/** The rules that span the pipeline's keys, before validation. */
export function checkMirror(pipeline: Part): void {
  const [flow, kafka] = [pipeline.at("mirror"), pipeline.at("kafka")];
  if (!flow.keys) return;
  const otherEnd = flow.at(flow.has("to") ? "to" : "from");
  if (otherEnd.value === undefined) {
    flow.require("to", "Add to: standby, or from: primary where the pipeline's topic is the copy.");
  } else if (flow.has("to") && flow.has("from")) {
    flow.at("from").refuse("A mirror has to or from, not both. The connection under kafka is its other end.");
  } else if (otherEnd.text !== undefined && otherEnd.text === kafka.at("connection").text) {
    otherEnd.refuse("This is the connection under kafka. Name the mirror's other cluster.");
  } else if (!kafka.has("topic") && !pipeline.has("consumer")) {
    kafka.require("topic", "With no connector named it cannot be discovered. Add topic: orders");
  } else if (flow.has("from")) checkCopysName(kafka.at("topic"), flow);
}

function checkCopysName(topic: Part, flow: Part): void {
  const [sourceAlias, separator = "."] = [flow.at("sourceAlias").text, flow.at("separator").text];
  if (!topic.text || !sourceAlias || (flow.keys?.naming ?? "default") !== "default") return;
  if (topicsOf({ direction: "in", sourceAlias, naming: "default", separator }, topic.text)) return;
  topic.refuse(
    "A copy's name starts with the mirror's sourceAlias and separator, as in A.orders. If it keeps its name, add naming: identity to the mirror.",
  );
}
