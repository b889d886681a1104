import { gap, observed, type Observed } from "@/lib/model/observed";
import type { Encoding } from "@/lib/model/record-format";
import { ANSWERS, type RegistryAnswers } from "@/test/support/encoded";
import { RecordDecoder, type RawRecord } from "./decoder";
import { RecordReading } from "./reading";
import type { RegisteredSchema } from "./registry";

/** A decoder whose registry is the fixtures' schemas, with no HTTP between. */
export function decoderOver(
  formats: Partial<Pick<Encoding, "key" | "value">> = {},
  answers: RegistryAnswers = ANSWERS,
): RecordDecoder {
  const at = (path: string): Promise<Observed<RegisteredSchema>> => {
    const answer = answers[path];
    if (!answer) return Promise.resolve(gap(`There is no ${path}.`, "Register it."));
    const format = answer.schemaType === "PROTOBUF" ? "protobuf" : answer.schemaType ? "json-schema" : "avro";
    const references = (answer.references ?? []) as RegisteredSchema["references"];
    return Promise.resolve(observed({ format, text: answer.schema, references }, [path]));
  };
  return new RecordDecoder(
    { key: "auto", value: "auto", ...formats },
    {
      byId: (id) => at(`/schemas/${typeof id === "number" ? "ids" : "guids"}/${id}`),
      byReference: ({ subject, version }) => at(`/subjects/${encodeURIComponent(subject)}/versions/${version}`),
    },
  );
}

export async function readingOf(record: Partial<RawRecord>, decoder = decoderOver()): Promise<RecordReading> {
  const whole = { key: null, value: null, ...record };
  await decoder.prepare([whole]);
  return new RecordReading(whole, decoder);
}
