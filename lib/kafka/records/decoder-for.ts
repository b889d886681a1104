import type { Recorder } from "@/lib/core/evidence/recorder";
import type { ConnectorSettings } from "@/lib/model/facts/connector";
import { DEFAULT_ENCODING, type Encoding } from "@/lib/model/record-format";
import { RecordDecoder } from "./decoder";
import { RegistrySource } from "./registry";

/** The registry's address comes from Rowtrace's config alone. The one in the connector's converter is never called. */
export function decoderFor(
  { registry, value, key }: Encoding = DEFAULT_ENCODING,
  recorder: Recorder,
  connector: Pick<ConnectorSettings, "integerKeys"> | null = null,
): RecordDecoder {
  const formats = { value, key: key === "auto" && connector?.integerKeys ? "integer" : key } as const;
  return new RecordDecoder(formats, registry && new RegistrySource(registry, recorder));
}
