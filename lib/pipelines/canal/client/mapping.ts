import { z } from "zod";
import type { IndexField, IndexShape } from "@/lib/model/facts/search-index";

const flag = z.union([z.boolean(), z.stringbool()]).optional();

const propertySchema = z.object({
  type: z.string().optional(),
  format: z.string().optional(),
  enabled: flag,
  ignore_malformed: flag,
  ignore_above: z.unknown().optional(),
  get properties() {
    return z.record(z.string(), propertySchema).optional();
  },
});

const typeSchema = z.object({
  properties: z.record(z.string(), propertySchema).optional(),
  _routing: z.object({ required: flag }).optional(),
  _source: z
    .object({
      enabled: flag,
      mode: z.string().optional(),
      includes: z.array(z.string()).optional(),
      excludes: z.array(z.string()).optional(),
    })
    .optional(),
});

// Elasticsearch 6 keeps the mapping under the name of its one type.
const withoutType = (mappings: unknown): unknown => {
  const [only, ...others] = Object.entries(mappings ?? {});
  const typed =
    only && others.length === 0 && only[0] !== "properties" && Object.hasOwn(Object(only[1]) as object, "properties");
  return typed ? only[1] : mappings;
};

export const mappingsSchema = z.record(z.string(), z.object({ mappings: z.preprocess(withoutType, typeSchema) }));

function fieldsIn(properties: z.output<typeof typeSchema>["properties"], prefix = ""): [string, IndexField][] {
  return Object.entries(properties ?? {}).flatMap(([name, property]): [string, IndexField][] => {
    const { type = "object", format = null, enabled, ignore_malformed, ignore_above } = property;
    const lenient = enabled === false || ignore_malformed === true || ignore_above !== undefined;
    return [[prefix + name, { type, lenient, format }], ...fieldsIn(property.properties, `${prefix}${name}.`)];
  });
}

export function shapeOf(answer: z.output<typeof mappingsSchema>): IndexShape {
  const { properties, _routing, _source = {} } = Object.values(answer)[0]?.mappings ?? {};
  const fields = new Map(fieldsIn(properties));
  const filtered = (_source.includes?.length ?? 0) + (_source.excludes?.length ?? 0) > 0;
  // A synthetic source is rebuilt from the indexed values, whose rounding can make a new value look like the old one.
  const stored = _source.enabled !== false && (_source.mode ?? "stored").toLowerCase() === "stored";
  return {
    indices: Object.keys(answer).sort(),
    fields,
    source: !stored ? "off" : filtered ? "filtered" : "whole",
    // A child document lies on its parent's shard.
    routed: _routing?.required === true || [...fields.values()].some(({ type }) => type === "join"),
  };
}

export const SOURCE_SETTINGS = "**.settings.index.mode,**.settings.index.mapping.source.mode";

const modeSchema = z.object({ mode: z.string().optional() });
const indexSettingsSchema = modeSchema.extend({ mapping: z.object({ source: modeSchema.optional() }).optional() });
export const settingsSchema = z.record(z.string(), z.object({ settings: z.object({ index: indexSettingsSchema }) }));

/** Newer versions declare it in a setting, and it is the default of an index for logs or time series. */
export function hasSyntheticSource(answer: z.output<typeof settingsSchema>): boolean {
  const { mode = "", mapping } = Object.values(answer)[0]?.settings.index ?? {};
  return (
    (mapping?.source?.mode?.toLowerCase() ?? (/^(logs|time_series)/.test(mode) ? "synthetic" : "stored")) !== "stored"
  );
}
