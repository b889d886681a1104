import { format, stripVTControlCharacters } from "node:util";
import pino from "pino";
import { LOG_LEVELS, type Log, type LogLevel } from "@/lib/model/log";
import { ServiceError } from "@/lib/service/errors";

// A share link's secret or an API token, whole or cut short.
const SECRET = /(rt[as])[\da-f]{12,}/gi;

const withoutSecrets = (text: string): string => text.replace(SECRET, "$1[hidden]");

/** Next and Node quote a request's address in some of their errors, and a share link's address is its secret. */
export function hideSecretsIn(stream: NodeJS.WritableStream): void {
  const write = stream.write.bind(stream) as (chunk: unknown, ...rest: unknown[]) => boolean;
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]) =>
    write(withoutSecrets(typeof chunk === "string" ? chunk : Buffer.from(chunk).toString()), ...rest);
}

export function parseLogLevel(option: string | undefined): LogLevel {
  const typed = option ?? (process.env.ROWTRACE_LOG_LEVEL || "info");
  const level = LOG_LEVELS.find((known) => known === typed.trim().toLowerCase());
  if (level) return level;
  const source = option === undefined ? "ROWTRACE_LOG_LEVEL" : "--log-level";
  throw new ServiceError("invalid", `${source} must be one of ${LOG_LEVELS.join(", ")}.`);
}

/** Only these parts: drivers hang addresses, queries and their values on what they throw. */
function describeError(error: unknown, depth = 0): object {
  if (!(error instanceof Error)) return { message: String(error) };
  const { name, message, stack, cause } = error;
  const code = "code" in error ? String(error.code) : undefined;
  return { type: name, message, code, stack, cause: cause && depth < 3 ? describeError(cause, depth + 1) : undefined };
}

/** One JSON object a line. */
export function openLog(level: LogLevel, stream: { write: (line: string) => unknown }): Log {
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
    },
    { write: (line) => void stream.write(withoutSecrets(line)) },
  );
}

/** Next reports errors to the console, over many lines. Returns what puts the console back. */
export function logConsoleTo(log: Log): () => void {
  const { error, warn } = console;
  for (const level of ["error", "warn"] as const) {
    console[level] = (...parts: unknown[]) => {
      const err = parts.find((part) => part instanceof Error);
      const text = format(...parts.map((part) => (part instanceof Error ? part.message : part)));
      log[level]({ event: `server.${level}`, err }, stripVTControlCharacters(text).trim());
    };
  }
  return () => Object.assign(console, { error, warn });
}
