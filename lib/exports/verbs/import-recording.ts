import type { ServiceContext } from "@/lib/service/context";
import { importBundle } from "./import-bundle";

/** Stores a snapshot made elsewhere (gzipped JSON), marked as recorded. A run that is already there is left alone. */
export async function importRecording(ctx: ServiceContext, bytes: Uint8Array): Promise<{ id: string; added: boolean }> {
  const { subject, changed } = await importBundle(ctx, bytes);
  return { id: subject.id, added: changed };
}
