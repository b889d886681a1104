import { decodeRecording } from "@/lib/store/recording";
import { requireInvestigator } from "./access";
import type { ServiceContext } from "./context";
import { ServiceError } from "./errors";

/** Stores a snapshot made elsewhere (gzipped JSON), marked as recorded. A run that is already there is left alone. */
export async function importRecording(ctx: ServiceContext, bytes: Uint8Array): Promise<{ id: string; added: boolean }> {
  requireInvestigator(ctx);
  const snapshot = await decodeRecording(bytes);
  if (!snapshot) {
    throw new ServiceError("invalid", "This is not a recorded run that this version of Rowtrace can read.");
  }
  return { id: snapshot.run.id, added: await ctx.store.runs.addRecorded(snapshot) };
}
