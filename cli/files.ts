import fs, { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { addAbortSignal } from "node:stream";
import { fileURLToPath } from "node:url";
import type { ExportedFile } from "@/lib/exports/verbs/export-file";
import { LOG_FIELD, type LogFile } from "@/lib/runs/verbs/run-input";
import { ServiceError } from "@/lib/service/errors";
import { spellOutControls } from "./render/layout";

const REASONS: Partial<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

function cannotRead(file: string, field: string | null, error: unknown): ServiceError {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return new ServiceError("invalid", `Cannot read ${file}: ${REASONS[code] ?? message}.`, field);
}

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
    throw cannotRead(file, field, error);
  }
  return Buffer.concat(chunks);
}

/** A log, or standard input for "-", that is read only as it is asked for, and no further once `signal` fires. */
export async function openLogFile(name: string, signal: AbortSignal): Promise<LogFile> {
  const refuse = (error: unknown): never => {
    throw cannotRead(name, LOG_FIELD, error);
  };
  const found = name === "-" ? null : await stat(name).catch(refuse);
  return {
    name,
    size: found?.isFile() ? found.size : null,
    async *stream() {
      try {
        yield* addAbortSignal(signal, name === "-" ? process.stdin : createReadStream(name)) as AsyncIterable<Buffer>;
      } catch (error) {
        signal.throwIfAborted();
        refuse(error);
      }
    },
  };
}

export const DEFAULT_CONFIG_FILE = "rowtrace.yaml";
export const CONFIG_HELP = "the config file (default: $ROWTRACE_CONFIG, then ./rowtrace.yaml)";
export const STORE_CONFIG_HELP = "the config that names the store (default: $ROWTRACE_CONFIG, then ./rowtrace.yaml)";

/** Null when none is named and the default is not there. A file that is named must exist, which the loader checks. */
export function findConfigFile(option: string | undefined): string | null {
  return option || process.env.ROWTRACE_CONFIG || (fs.existsSync(DEFAULT_CONFIG_FILE) ? DEFAULT_CONFIG_FILE : null);
}

/** A file or folder that ships with Rowtrace. This code runs as dist/cli.cjs, as deep in the package as its source is. */
export const inPackage = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));

/** Exact in a pipe or a file. A terminal would obey the control characters in an id, so there they are spelled out. */
export function printFile({ text }: ExportedFile): void {
  process.stdout.write(process.stdout.isTTY ? spellOutControls(text) : text);
}
