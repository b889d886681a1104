import { z } from "zod";
import { InputError } from "@/lib/input/errors";
import type { AdapterLog } from "@/lib/model/adapter-log";
import type { RunRequest } from "@/lib/model/request";
import { readLogs, type LogFile } from "@/lib/pipelines/canal/adapter-log/read-logs";
import { ServiceError } from "@/lib/service/errors";

export type { LogFile };

export const LOG_FIELD = "adapterLog";

const AS_A_FILE = "Give the adapter's log as a file, in a multipart form.";
const isLogFile = (value: unknown): boolean =>
  typeof value === "object" && value !== null && "stream" in value && typeof value.stream === "function";

export const logFilesSchema: z.ZodType<LogFile[]> = z.array(z.custom<LogFile>(isLogFile, AS_A_FILE), AS_A_FILE);

/** Logs that are yet to be read, and the zone of their times. */
export interface GivenLogs {
  files: LogFile[];
  timezone: string;
}

export async function readAdapterLog(
  { pipeline, window }: Pick<RunRequest, "pipeline" | "window">,
  { files, timezone }: GivenLogs,
): Promise<AdapterLog> {
  const { id, index, kafka } = pipeline;
  if (!index) {
    const message = `The pipeline "${id}" writes to no search index, so canal-adapter's log says nothing about it. Leave the log out.`;
    throw new ServiceError("invalid", message, LOG_FIELD);
  }
  // When it reads from Kafka, the adapter calls a destination by its topic.
  const destinations = [kafka.topic, index.target.adapter?.destination].flatMap((name) => name ?? []);
  const times = { timezone, fromMs: Date.parse(window.from), toMs: Date.parse(window.to) };
  try {
    return await readLogs(files, { ...times, destinations, index: index.target.name });
  } catch (error) {
    throw error instanceof InputError ? new ServiceError("invalid", error.message, LOG_FIELD) : error;
  }
}
