import { z } from "zod";
import { KEY_FORMATS, VALUE_FORMATS, type Encoding } from "@/lib/model/record-format";
import { checkTlsFitsUrl, tls } from "./tls-schema";
import { httpUrl, secret, section, text } from "./values";

export const registryConnection = section('schemas: { kind: schema-registry, url: "http://127.0.0.1:8081" }', {
  kind: z.literal("schema-registry"),
  url: httpUrl('url: "http://127.0.0.1:8081"'),
  username: text("username: rowtrace").optional(),
  password: secret.optional(),
  token: text('token: "${REGISTRY_TOKEN}"')
    .regex(/^[\x21-\x7e]*$/, "A token has no spaces or line breaks. Give the token alone, without the word Bearer.")
    .optional(),
  tls,
})
  .superRefine(checkTlsFitsUrl)
  .superRefine(({ username, password, token }, ctx) => {
    const refuse = (key: string, message: string): void => {
      ctx.addIssue({ code: "custom", path: [key], message });
    };
    if (token !== undefined && (username ?? password) !== undefined) {
      refuse("token", "Sign in with a token, or with a username and password. Remove one of the two.");
    } else if (password !== undefined && username === undefined) {
      refuse("username", "This is missing. A password needs a username.");
    }
  });

const oneOf = (key: string, values: readonly string[]): string =>
  `This must be one of ${values.join(", ")}: ${key}: avro`;

/** The keys of a pipeline's `kafka` that say how its records are read. */
export const encodingKeys = {
  registry: text("registry: schemas").optional(),
  format: z.enum(VALUE_FORMATS, oneOf("format", VALUE_FORMATS)).optional(),
  keyFormat: z.enum(KEY_FORMATS, oneOf("keyFormat", KEY_FORMATS)).optional(),
};
type EncodingEntry = z.output<z.ZodObject<typeof encodingKeys>>;

export function checkEncoding({ registry, format, keyFormat }: EncodingEntry, ctx: z.RefinementCtx): void {
  const needy = [format, keyFormat].find((named) => named === "avro" || named === "protobuf");
  if (needy === undefined || registry !== undefined) return;
  const message = `This is missing. Records in ${needy} cannot be read without their schemas. Add a connection of the kind schema-registry, and name it here: registry: schemas`;
  ctx.addIssue({ code: "custom", path: ["registry"], message });
}

/** Nothing where the pipeline leaves it all to be recognised. */
export function buildEncoding(
  { registry, format, keyFormat }: EncodingEntry,
  connection: (name: string) => z.output<typeof registryConnection>,
): { encoding?: Encoding } {
  if ((registry ?? format ?? keyFormat) === undefined) return {};
  const formats = { value: format ?? "auto", key: keyFormat ?? "auto" } as const;
  if (registry === undefined) return { encoding: { registry: null, ...formats } };
  const { url, username = null, password = null, token = null, tls: settings } = connection(registry);
  return { encoding: { registry: { url, username, password, token, ...(settings && { tls: settings }) }, ...formats } };
}
