import { createReadStream } from "node:fs";
import { ServiceError } from "@/lib/service/errors";

const REASONS: Partial<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

/** Reads a file, or standard input for "-". Stops just past `maxBytes`, so the reader can refuse it as too large. */
export async function readInputFile(file: string, field: string | null, maxBytes = Infinity): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (file === "-" ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) break;
    }
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new ServiceError("invalid", `Cannot read ${file}: ${REASONS[code] ?? message}.`, field);
  }
  return Buffer.concat(chunks);
}
