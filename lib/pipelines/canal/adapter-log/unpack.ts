import { finished, pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { InputError } from "@/lib/input/errors";
import type { LogFileSummary } from "@/lib/model/adapter-log";

const BLOCK_BYTES = 64 * 1024;
const GZIP = "1f8b";
const OTHER_ARCHIVES = { zip: "504b0304", xz: "fd377a58", zstd: "28b52ffd", bzip2: "425a68", "7z": "377abcaf" };

/** `bytesRead` is how much of the file, as it is given, has been used so far. It may throw to stop the reading. */
type Take = (bytes: Buffer, bytesRead: number) => void;

type Unpacked = Pick<LogFileSummary, "gzipped" | "partial">;

/** Blocks of one size, so that how a file arrives cannot change where a damaged one is given up. */
async function* blocksOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let held = Buffer.alloc(0);
  for await (const chunk of chunks) {
    held = Buffer.concat([held, chunk]);
    for (; held.length >= BLOCK_BYTES; held = held.subarray(BLOCK_BYTES)) yield held.subarray(0, BLOCK_BYTES);
  }
  if (held.length > 0) yield held;
}

/** Hands `take` the file's content piece by piece, unpacked if its first bytes are gzip's. */
export async function unpack(chunks: AsyncIterable<Uint8Array>, take: Take): Promise<Unpacked> {
  const blocks = blocksOf(chunks);
  let bytesRead = 0;
  for await (const block of blocks) {
    const magic = bytesRead === 0 ? block.toString("hex", 0, 4) : "";
    if (magic.startsWith(GZIP)) return { gzipped: true, partial: !(await gunzip(block, blocks, take)) };
    const [archive] = Object.entries(OTHER_ARCHIVES).find(([, start]) => magic.startsWith(start)) ?? [];
    if (archive) throw new InputError(`is a ${archive} archive. Unpack it: only plain and gzipped logs are read.`);
    take(block, (bytesRead += block.length));
  }
  return { gzipped: false, partial: false };
}

/** Whether the stream was whole. It listens for data, since an iterator drops what it has buffered at an error. */
async function gunzip(first: Buffer, rest: AsyncIterable<Buffer>, take: Take): Promise<boolean> {
  const stream = createGunzip({ chunkSize: 4 * BLOCK_BYTES });
  stream.on("data", (bytes: Buffer) => {
    try {
      take(bytes, stream.bytesWritten);
    } catch (error) {
      stream.destroy(error as Error);
    }
  });
  stream.write(first);
  try {
    // That a stream is cut off shows only after its last write has finished.
    await Promise.all([pipeline(rest, stream), finished(stream)]);
    return true;
  } catch (error) {
    if (String((error as { code?: unknown }).code).startsWith("Z_")) return false;
    throw error;
  }
}
