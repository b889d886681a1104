import { z } from "zod";
import type { KafkaConnection } from "@/lib/model/connections";
import { distinct } from "@/lib/model/grouping";
import { topicsOf, type Mirror } from "@/lib/model/mirror";
import type { KeyPath, Mistake } from "./mistake";
import { keysOf, list, section, text, textAsList, type Keys } from "./values";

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
  targetAlias: namePart("targetAlias: B").optional(),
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

const textOf = (value: unknown): string | null => (typeof value === "string" ? value.trim() : null);

/** The rules that span the pipeline's keys, before validation. */
export function checkMirror(path: KeyPath, pipeline: Keys): Mistake[] {
  const keys = keysOf(pipeline.mirror);
  if (!keys) return [];
  const at = (key: string, said: string): Mistake[] => [{ path: [...path, "mirror", key], text: said }];
  if (keys.to === undefined && keys.from === undefined) {
    return at("to", "This is missing. Add to: standby, or from: primary where the pipeline's topic is the copy.");
  }
  if (keys.to !== undefined && keys.from !== undefined) {
    return at("from", "A mirror has to or from, not both. The connection under kafka is its other end.");
  }
  const end = keys.to === undefined ? "from" : "to";
  const kafka = keysOf(pipeline.kafka);
  if (textOf(keys[end]) !== null && textOf(keys[end]) === textOf(kafka?.connection)) {
    return at(end, "This is the connection under kafka. Name the mirror's other cluster.");
  }
  return kafka ? checkTopic([...path, "kafka", "topic"], kafka.topic, keys, pipeline) : [];
}

function checkTopic(path: KeyPath, topic: unknown, keys: Keys, pipeline: Keys): Mistake[] {
  if (topic === undefined && pipeline.consumer === undefined) {
    return [{ path, text: "This is missing. With no connector named it cannot be discovered. Add topic: orders" }];
  }
  const [own, sourceAlias] = [textOf(topic), textOf(keys.sourceAlias)];
  if (keys.from === undefined || !own || !sourceAlias || (keys.naming ?? "default") !== "default") return [];
  const flow = { direction: "in", sourceAlias, naming: "default", separator: textOf(keys.separator) ?? "." } as const;
  const said =
    "A copy's name starts with the mirror's sourceAlias and separator, as in A.orders. If it keeps its name, add naming: identity to the mirror.";
  return topicsOf(flow, own) ? [] : [{ path, text: said }];
}

export function buildMirror(entry: z.output<typeof mirror>, cluster: (name: string) => KafkaConnection): Mirror {
  const { to, from, sourceAlias, targetAlias = null, naming, separator, groups } = entry;
  return {
    direction: to === undefined ? "in" : "out",
    connection: cluster(to ?? from ?? ""),
    sourceAlias,
    targetAlias,
    naming,
    separator,
    groups: groups ? distinct(groups) : null,
  };
}
