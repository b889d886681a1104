import { PlainError } from "../evidence/source-error";

/** Collects a response body, and gives up on one that passes the limit. */
export async function readBody(chunks: AsyncIterable<Uint8Array>, mostBytes: number): Promise<string> {
  const kept: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > mostBytes) {
      throw new PlainError(`The answer is larger than ${mostBytes / 2 ** 20} MiB.`, "Investigate a shorter window.");
    }
    kept.push(chunk);
  }
  return Buffer.concat(kept).toString("utf8");
}
