import { evidenceOf, type Gap, type Observed } from "@/lib/model/observed";
import { FORMAT_NAMES, type RegistryFormat, type Undecodable } from "@/lib/model/record-format";
import { clip } from "@/lib/wording/count";
import type { Frame } from "./framing";
import { jsonSchemaReader } from "./json-schema";
import type { RegisteredSchema, RegistrySource } from "./registry";
import type { PayloadReader, SchemaSet } from "./tree";

export type SchemaSource = Pick<RegistrySource, "byId" | "byReference">;

export type LoadedSchema =
  { ok: true; format: RegistryFormat; read: PayloadReader; evidence: string[] } | { ok: false; problem: Undecodable };

/** The two libraries are large, and most pipelines need neither. */
async function readerFor(schemas: SchemaSet): Promise<PayloadReader> {
  if (schemas.format === "avro") return (await import("./avro")).avroReader(schemas);
  if (schemas.format === "protobuf") return (await import("./protobuf")).protobufReader(schemas);
  return jsonSchemaReader(schemas);
}

/** The schemas that a run's records name, each fetched and compiled once. */
export class SchemaCatalog {
  readonly #loaded = new Map<Frame["schemaId"], LoadedSchema>();
  readonly #failures = new WeakMap<Gap, LoadedSchema>();

  constructor(private readonly registry: SchemaSource) {}

  get(id: Frame["schemaId"]): LoadedSchema | undefined {
    return this.#loaded.get(id);
  }

  async load(id: Frame["schemaId"]): Promise<void> {
    if (!this.#loaded.has(id)) this.#loaded.set(id, await this.#compile(id));
  }

  async #compile(id: Frame["schemaId"]): Promise<LoadedSchema> {
    const main = await this.registry.byId(id);
    if (!main.ok) return this.#unavailable(main);
    const { format, text } = main.value;
    const imports: SchemaSet["imports"] = [];
    const fetched: Observed<unknown>[] = [main];
    const met = new Set<string>();
    const gather = async ({ references }: RegisteredSchema): Promise<Gap | null> => {
      for (const reference of references) {
        if (met.has(reference.name)) continue;
        met.add(reference.name);
        const other = await this.registry.byReference(reference);
        if (!other.ok) return other;
        const missing = await gather(other.value);
        if (missing) return missing;
        fetched.push(other);
        imports.push({ name: reference.name, text: other.value.text });
      }
      return null;
    };
    const missing = await gather(main.value);
    if (missing) return this.#unavailable(missing);
    const evidence = evidenceOf(...fetched);
    try {
      return { ok: true, format, read: await readerFor({ format, text, imports }), evidence };
    } catch (error) {
      const said = clip(error instanceof Error ? error.message : String(error), 200).replaceAll("`", "'");
      const reason = `Schema ${id} cannot be read as ${FORMAT_NAMES[format]}: \`${said}\`.`;
      const remedy =
        "If it uses a type from another file, register that file and add it to the schema's references. Until then, identify the records by their key.";
      return { ok: false, problem: { kind: "schema", reason, remedy, evidence } };
    }
  }

  /** One outage is one problem, however many ids met it. */
  #unavailable(missing: Gap): LoadedSchema {
    const { reason, remedy, evidence } = missing;
    const failure = this.#failures.get(missing) ?? {
      ok: false,
      problem: { kind: "registry", reason, remedy, evidence },
    };
    this.#failures.set(missing, failure);
    return failure;
  }
}
