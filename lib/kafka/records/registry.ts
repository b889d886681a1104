import { z } from "zod";
import { curlCommand } from "@/lib/core/evidence/curl";
import type { Answer, Cell, Recorder } from "@/lib/core/evidence/recorder";
import { PlainError, SourceError } from "@/lib/core/evidence/source-error";
import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import { basicAuthorization, request, type HttpResponse } from "@/lib/core/net/http-request";
import { learnTlsSecrets } from "@/lib/core/net/tls";
import { gap, type Gap, type Observed } from "@/lib/model/observed";
import type { RegistryConnection, RegistryFormat } from "@/lib/model/record-format";
import { fieldsOf } from "./json";

const LARGEST_ANSWER_BYTES = 4 * 2 ** 20;
export const MOST_REGISTRY_CALLS = 400;
const TOO_MANY = gap(
  `The records name more than the ${MOST_REGISTRY_CALLS} schemas that one run may fetch.`,
  "Investigate a shorter window, and check that the records are in Confluent's wire format.",
);

const FORMATS: Record<string, RegistryFormat> = { AVRO: "avro", PROTOBUF: "protobuf", JSON: "json-schema" };

const referenceSchema = z.object({ name: z.string(), subject: z.string(), version: z.number().int() });
export type SchemaReference = z.infer<typeof referenceSchema>;

const answerSchema = z.object({
  schema: z.string(),
  schemaType: z.string().nullish(),
  references: z.array(referenceSchema).nullish(),
});

export interface RegisteredSchema {
  format: RegistryFormat;
  text: string;
  references: SchemaReference[];
}

/** The reads of a Schema Registry, for one run. Only GET is ever sent, and nothing is asked twice. */
export class RegistrySource {
  readonly #asked = new Map<string, Promise<Observed<RegisteredSchema>>>();
  /** A failure that any other call would meet too, each at the cost of a time limit. */
  #outage: Gap | null = null;

  constructor(
    private readonly connection: RegistryConnection,
    private readonly recorder: Recorder,
  ) {
    const { username, password, token, tls } = connection;
    for (const secret of [password, token]) recorder.redactor.learn(secret);
    if (username !== null) recorder.redactor.learn(basicAuthorization(username, password).replace("Basic ", ""));
    learnTlsSecrets(tls, recorder.redactor);
  }

  /** By the number or the GUID that a record names. */
  byId(id: number | string): Promise<Observed<RegisteredSchema>> {
    return this.#schema(`Schema ${id}`, `schemas/${typeof id === "number" ? "ids" : "guids"}/${id}`);
  }

  /** A version that was soft-deleted still serves the schemas that refer to it. */
  byReference({ subject, version }: SchemaReference): Promise<Observed<RegisteredSchema>> {
    if (/^\.*$/.test(subject)) {
      // In a path it would be taken for a step up.
      const reason = "The schema refers to a subject whose name is empty or only dots.";
      return Promise.resolve(gap(reason, "Register the schema that it refers to under another subject."));
    }
    const path = `subjects/${encodeURIComponent(subject)}/versions/${version}?deleted=true`;
    return this.#schema(`Schema ${subject}, version ${version}`, path);
  }

  #schema(title: string, path: string): Promise<Observed<RegisteredSchema>> {
    const known = this.#asked.get(path);
    if (known) return known;
    if (this.#outage) return Promise.resolve(this.#outage);
    if (this.#asked.size >= MOST_REGISTRY_CALLS) return Promise.resolve(TOO_MANY);
    const asked = this.#get(title, `${this.connection.url}/${path}`);
    this.#asked.set(path, asked);
    return asked;
  }

  async #get(title: string, url: string): Promise<Observed<RegisteredSchema>> {
    const { url: address, tls } = this.connection;
    const name = `The Schema Registry at ${address}`;
    const call = { source: "registry", title, text: this.#command(url), address, cells: HOLDS_NO_CONTENT } as const;
    const seen = { status: 0 };
    const result = await this.recorder.record(call, async (signal) => {
      const response = await request(url, { headers: this.#headers(), signal, tls, name }, LARGEST_ANSWER_BYTES);
      seen.status = response.status;
      return this.#interpret(response, title.replace("Schema", "schema"));
    });
    if (!result.ok && (seen.status === 0 || seen.status === 401)) this.#outage = result;
    return result;
  }

  #interpret({ status, text }: HttpResponse, what: string): Answer<RegisteredSchema> {
    const { url } = this.connection;
    const body = fieldsOf(text);
    if (status !== 200) throw this.#refusal(status, body.error_code, what);
    const answer = answerSchema.safeParse(body).data;
    if (!answer) {
      throw new PlainError(
        `${url} answered with something other than a schema.`,
        "Check that the connection's `url` is a Schema Registry's address.",
      );
    }
    // Avro came first, and a registry leaves its name out.
    const type = answer.schemaType ?? "AVRO";
    const format = Object.hasOwn(FORMATS, type) ? FORMATS[type] : undefined;
    if (!format) {
      throw new PlainError(
        `The registry's ${what} is not Avro, Protobuf or JSON Schema.`,
        "Identify the records by their key, or remove `identity` to go by ClickHouse's logs alone.",
      );
    }
    const references = answer.references ?? [];
    const rows: Cell[][] = [[type, answer.schema, references.map(({ name }) => name).join(", ")]];
    return { value: { format, text: answer.schema, references }, columns: ["type", "schema", "references"], rows };
  }

  #refusal(status: number, code: unknown, what: string): SourceError {
    const { url, username, token } = this.connection;
    const failed = (reason: string, remedy: string): PlainError =>
      new PlainError(`The Schema Registry at ${url} ${reason} (${status}).`, remedy);
    if (status === 401) {
      return (username ?? token) === null
        ? failed("wants credentials", "Give its connection a `username` and `password`, or a `token`.")
        : failed(
            "refused the credentials",
            `Check its connection's ${token ? "`token`" : "`username` and `password`"}.`,
          );
    }
    if (status === 403) {
      return failed(`denied reading ${what}`, "Let Rowtrace's user read the topic's subjects and those they refer to.");
    }
    if (status === 404 && typeof code === "number" && code > 40_000) {
      return failed(
        `has no ${what}`,
        "Check that `kafka.registry` names the registry, and the context, that the producer uses, and that the schema was not deleted for good.",
      );
    }
    if (status === 404) {
      return failed(
        `has nothing at the path of ${what}`,
        "Check the connection's `url`. For Apicurio it ends in /apis/ccompat/v7, or v6 in older versions.",
      );
    }
    return status >= 300 && status < 400
      ? failed("answered with a redirect", "Put the address that it redirects to in the connection's `url`.")
      : failed(`failed to give ${what}`, "Look at the registry's log, then run again.");
  }

  #headers(): Record<string, string> {
    const { username, password, token } = this.connection;
    const accept = "application/vnd.schemaregistry.v1+json, application/json";
    if (token !== null) return { accept, authorization: `Bearer ${token}` };
    return username === null ? { accept } : { accept, authorization: basicAuthorization(username, password) };
  }

  #command(url: string): string {
    const { username, token, tls } = this.connection;
    // Given a user alone, curl asks for the password.
    const command = curlCommand(url, tls, "-sS", ...(username === null ? [] : ["-u", username]));
    return token === null ? command : `${command} -H "Authorization: Bearer $REGISTRY_TOKEN"`;
  }
}
