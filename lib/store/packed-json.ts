import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";

// Just under the longest string that V8 can hold.
const MAX_UNPACKED_BYTES = 500 * 1024 * 1024;

export function pack(value: unknown): Promise<Buffer> {
  return promisify(gzip)(JSON.stringify(value));
}

export async function unpack(bytes: Uint8Array): Promise<unknown> {
  const json = await promisify(gunzip)(bytes, { maxOutputLength: MAX_UNPACKED_BYTES });
  return JSON.parse(json.toString("utf8"));
}
