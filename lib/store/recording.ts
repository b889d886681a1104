import { importableSnapshotSchema } from "@/lib/model/importable-run";
import type { Snapshot } from "@/lib/model/run";
import { pack, unpack } from "./packed-json";

/** A snapshot as a file: gzipped JSON. */
export function encodeRecording(snapshot: Snapshot): Promise<Uint8Array> {
  return pack(snapshot);
}

/** Null for anything that is not a snapshot in a known format. */
export async function decodeRecording(bytes: Uint8Array): Promise<Snapshot | null> {
  const json = await unpack(bytes).catch(() => null);
  return importableSnapshotSchema.safeParse(json).data ?? null;
}
