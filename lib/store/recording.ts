import { z } from "zod";
import { runSchema, type Snapshot } from "@/lib/model/run";
import { pack, unpack } from "./packed-json";

const recordingSchema = z.object({
  formatVersion: z.literal(1),
  run: runSchema.extend({
    // The id becomes part of an address.
    id: z.string().regex(/^[\w-]{1,64}$/),
  }),
  scope: z.unknown(),
  facts: z.unknown(),
});

/** A snapshot as a file: gzipped JSON. */
export function encodeRecording(snapshot: Snapshot): Promise<Uint8Array> {
  return pack(snapshot);
}

/** Null for anything that is not a snapshot in a known format. */
export async function decodeRecording(bytes: Uint8Array): Promise<Snapshot | null> {
  const json = await unpack(bytes).catch(() => null);
  return recordingSchema.safeParse(json).data ?? null;
}
