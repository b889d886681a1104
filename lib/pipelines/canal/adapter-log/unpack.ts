import { createGunzip } from "node:zlib";
import { InputError } from "@/lib/input/errors";

const BLOCK_BYTES = 64 * 1024;
const GZIP = "1f8b";
const OTHER_ARCHIVES = { zip: "504b0304", xz: "fd377a58", zstd: "28b52ffd", bzip2: "425a68", "7z": "377abcaf" };

/** `bytesRead` is how much of the file, as it is given, has been used so far. It may throw to stop the reading. */
type Take = (bytes: Buffer, bytesRead: number) => void;

export interface Unpacked {
  gzipped: boolean;
  partial: boolean;
}

/** Blocks of one size, so that how a file arrives cannot change where a damaged one is given up. */
async function* blocksOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let block = Buffer.allocUnsafe(BLOCK_BYTES);
  let filled = 0;
  for await (const chunk of chunks) {
    for (let taken = 0; taken < chunk.length;) {
      const part = chunk.subarray(taken, taken + BLOCK_BYTES - filled);
      block.set(part, filled);
      taken += part.length;
      filled += part.length;
      if (filled < BLOCK_BYTES) continue;
      yield block;
      block = Buffer.allocUnsafe(BLOCK_BYTES);
      filled = 0;
    }
  }
  if (filled > 0) yield block.subarray(0, filled);
}

/** Hands `take` the file's content piece by piece, unpacked if its first bytes are gzip's. */
export async function unpack(chunks: AsyncIterable<Uint8Array>, take: Take): Promise<Unpacked> {
  const blocks = blocksOf(chunks);
  try {
    const first = await blocks.next();
    if (first.done) return { gzipped: false, partial: false };
    const magic = first.value.toString("hex", 0, 4);
    if (magic.startsWith(GZIP)) return { gzipped: true, partial: !(await gunzip(first.value, blocks, take)) };
    const [archive] = Object.entries(OTHER_ARCHIVES).find(([, start]) => magic.startsWith(start)) ?? [];
    if (archive) throw new InputError(`is a ${archive} archive. Unpack it: only plain and gzipped logs are read.`);
    let bytesRead = first.value.length;
    take(first.value, bytesRead);
    for await (const block of blocks) take(block, (bytesRead += block.length));
    return { gzipped: false, partial: false };
  } finally {
    await blocks.return(undefined);
  }
}

/** Whether the stream was whole. It listens for data, since an iterator drops what it has buffered at an error. */
async function gunzip(first: Buffer, rest: AsyncIterable<Buffer>, take: Take): Promise<boolean> {
  const stream = createGunzip({ chunkSize: 4 * BLOCK_BYTES });
  const refusals: unknown[] = [];
  stream.on("data", (bytes: Buffer) => {
    try {
      if (refusals.length === 0) take(bytes, stream.bytesWritten);
    } catch (error) {
      refusals.push(error);
      stream.destroy();
    }
  });
  stream.on("error", () => undefined);
  let wake = (): void => undefined;
  const closed = new Promise<void>((resolve) => {
    stream.once("close", () => {
      resolve();
      wake();
    });
  });
  // A write that fails never calls back.
  const write = (block: Buffer): Promise<void> =>
    new Promise((resolve) => {
      wake = resolve;
      stream.write(block, () => {
        resolve();
      });
    });
  try {
    await write(first);
    for await (const block of rest) {
      if (stream.destroyed) break;
      await write(block);
    }
    stream.end();
    await closed;
  } finally {
    stream.destroy();
  }
  if (refusals.length > 0) throw refusals[0];
  return stream.errored === null;
}
