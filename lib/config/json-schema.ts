import { z } from "zod";
import { DECLINABLE_KEYS, MERGED_KEYS } from "./defaults";
import { fileSchema } from "./schema";

export type JsonSchema = Record<string, unknown>;

/** Gives the description of a key, from a path such as `connections.kafka.sasl.username` or `pipelines.watch.every`. */
export type Describe = (path: string) => string;

// The loader keeps each value as it is typed, so what an editor takes for a number or a boolean is text to it.
const SCALAR = { type: ["string", "number", "boolean"] };
const VARIABLE = { type: "string", pattern: String.raw`\$\{` };
const FLAG_WORDS = { type: "string", pattern: "^(true|false|yes|no|on|off|y|n|enabled|disabled)$" };
const FLAG = { anyOf: [{ type: "boolean" }, { enum: [0, 1] }, FLAG_WORDS, VARIABLE] };
const A_PIPELINE = { allOf: [{ $ref: "#/properties/pipelines/additionalProperties" }] };

const isKeys = (value: unknown): boolean => typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * zod's own export leaves out the short forms that a `preprocess` allows, such as one value in place of a list. Trying
 * the function on a few values shows them.
 */
function withShortForms(
  preprocess: z.ZodTransform,
  inner: z.core.$ZodType,
  path: string[],
  describe: Describe,
): JsonSchema {
  const made = (value: unknown): unknown => preprocess.safeParse(value).data;
  const full = convert(inner, path, describe);
  if (inner instanceof z.ZodEnum) {
    const spellings = inner.options.flatMap((name) => {
      const upper = String(name).toUpperCase();
      return [...new Set([name, upper, upper.replaceAll("-", "_")])].filter((spelling) => made(spelling) === name);
    });
    return { anyOf: [{ enum: spellings }, VARIABLE] };
  }
  if (Array.isArray(made("word"))) return { anyOf: [full, full.items] };
  if (isKeys(made("word"))) return { anyOf: [full, SCALAR] };
  return isKeys(made("true")) ? { anyOf: [full, ...FLAG.anyOf] } : full;
}

function ofObject({ shape }: z.ZodObject<z.ZodRawShape>, path: string[], describe: Describe): JsonSchema {
  const keys = Object.entries(shape);
  const isOfPipeline = path.join() === "pipelines";
  // `defaults` may give these, and `discover` the pipelines themselves.
  const mayInherit =
    isOfPipeline || (path.length === 2 && path[0] === "pipelines" && MERGED_KEYS.includes(path[1] ?? ""));
  const required = keys
    .filter(([name, schema]) => !mayInherit && name !== "pipelines" && !z.safeParse(schema, undefined).success)
    .map(([name]) => name);
  const properties = keys.map(([name, schema]): [string, JsonSchema] => {
    const full = name === "defaults" ? A_PIPELINE : convert(schema, [...path, name], describe);
    const own = isOfPipeline && DECLINABLE_KEYS.includes(name) ? { anyOf: [full, { const: "none" }] } : full;
    // `password:` with nothing after it is no password.
    const blank = name === "password" && { type: [...SCALAR.type, "null"] };
    return [name, { description: describe([...path, name].join(".")), ...own, ...blank }];
  });
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };
}

/** With `if` and `then`, an editor reports a mistake against the connection's own kind and not against all of them. */
function ofKinds(options: readonly z.core.$ZodType[], path: string[], describe: Describe): JsonSchema {
  const kinds = options.map((option) => {
    const kind: unknown = option instanceof z.ZodObject ? option.shape.kind : null;
    if (!(kind instanceof z.ZodLiteral)) throw new Error(`A kind of ${path.join(".")} has no name.`);
    const names = [...kind.values].map(String);
    return { names, schema: convert(option, [...path, names[0] ?? ""], describe) };
  });
  return {
    type: "object",
    properties: {
      kind: { description: describe([...path, "any", "kind"].join(".")), enum: kinds.flatMap(({ names }) => names) },
    },
    required: ["kind"],
    allOf: kinds.map(({ names, schema }) => ({
      if: { properties: { kind: { enum: names } }, required: ["kind"] },
      then: schema,
    })),
  };
}

function convert(schema: z.core.$ZodType, path: string[], describe: Describe): JsonSchema {
  const within = (inner: z.core.$ZodType): JsonSchema => convert(inner, path, describe);
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) return within(schema.unwrap());
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) return within(schema.unwrap());
  if (schema instanceof z.ZodPipe) {
    if (schema.in instanceof z.ZodTransform) return withShortForms(schema.in, schema.out, path, describe);
    return schema.out instanceof z.ZodBoolean ? FLAG : within(schema.in);
  }
  if (schema instanceof z.ZodObject) return ofObject(schema, path, describe);
  if (schema instanceof z.ZodDiscriminatedUnion) return ofKinds(schema.options, path, describe);
  if (schema instanceof z.ZodRecord) return { type: "object", additionalProperties: within(schema.valueType) };
  if (schema instanceof z.ZodArray) return { type: "array", items: within(schema.element) };
  if (schema instanceof z.ZodEnum) return { anyOf: [{ enum: schema.options }, VARIABLE] };
  if (schema instanceof z.ZodLiteral) return { enum: [...schema.values] };
  if (schema instanceof z.ZodString) return SCALAR;
  throw new Error(`${path.join(".")} is of a kind, ${schema._zod.def.type}, that has no JSON Schema yet.`);
}

/** The config file's keys and their shapes, for editors. The rules that span several keys are the loader's alone. */
export function configJsonSchema(describe: Describe): JsonSchema {
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Rowtrace's config",
    description: "Any value can hold ${NAME} for an environment variable, or ${file:PATH} for what a file holds.",
    ...convert(fileSchema, [], describe),
    patternProperties: { "^x-": { description: "Holds anchors for the rest of the file." } },
  };
}
