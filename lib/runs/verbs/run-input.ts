import { z } from "zod";
import type { Config } from "@/lib/config/load";
import { parseCount } from "@/lib/input/count";
import { InputError } from "@/lib/input/errors";
import { parseIds } from "@/lib/input/ids/parse-ids";
import { parseOffsets } from "@/lib/input/offsets";
import { parseTimezone } from "@/lib/input/time";
import { parseWindow } from "@/lib/input/window";
import { namesMatching } from "@/lib/kafka/topic/java-regex";
import type { AdapterLog } from "@/lib/model/adapter-log";
import { describeSubscription, idPartsOf, TOPIC_NAME, type Pipeline } from "@/lib/model/pipeline";
import type { RunRequest, UpstreamClaim } from "@/lib/model/request";
import { readLogs, type LogFile } from "@/lib/pipelines/canal/adapter-log/read-logs";
import { ServiceError } from "@/lib/service/errors";
import { findPipeline } from "@/lib/service/find";
import { parseField, parseInput } from "@/lib/service/parse-input";

export type { LogFile };

export const LOG_FIELD = "adapterLog";

const AS_A_FILE = "Give the adapter's log as a file, in a multipart form.";
const isLogFile = (value: unknown): boolean =>
  typeof value === "object" && value !== null && "stream" in value && typeof value.stream === "function";

const logFilesSchema: z.ZodType<LogFile[]> = z.array(z.custom<LogFile>(isLogFile, AS_A_FILE), AS_A_FILE);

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

// A form sends the fields that were left blank, too.
const blankAsAbsent = (value: string | null | undefined) => (value?.trim() ? value : undefined);
const typed = z.string("Give this as text.").max(200, "This is too long.").nullish().transform(blankAsAbsent);

export const runInputSchema = z.strictObject(
  {
    pipeline: z.string("Name a pipeline.").min(1, "Name a pipeline.").max(200, "This is too long."),
    topic: z
      .string("Give this as text.")
      .trim()
      .regex(TOPIC_NAME, "Give one topic's name.")
      .nullish()
      .transform(blankAsAbsent),
    from: typed,
    to: typed,
    last: typed,
    timezone: typed,
    offsets: z.string("Give this as text.").max(100_000, "This is too long.").nullish().transform(blankAsAbsent),
    count: z.preprocess((value) => (typeof value === "number" ? String(value) : value), typed).optional(),
    ids: z.string("Give the ids as text, one a line.").nullish().transform(blankAsAbsent),
    idsFile: z.custom<Uint8Array>((value) => ArrayBuffer.isView(value), "Give the ids as a file.").nullish(),
    idColumn: typed,
    adapterLog: logFilesSchema.nullish(),
  },
  {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `A run takes no "${issue.keys.join('" or "')}".`
        : "Give a pipeline and a window.",
  },
);
type RunInput = z.output<typeof runInputSchema>;

export function parseRunInput(config: Config, raw: unknown, now: Date): Omit<RunRequest, "id"> & { logs?: GivenLogs } {
  const input = parseInput(runInputSchema, raw);
  const pipeline = findPipeline(config, input.pipeline);
  const { timezone, offsets } = input;
  const zone = timezone ? parseField("timezone", () => parseTimezone(timezone)) : pipeline.timezone;
  const window = parseField("last", () => parseWindow(input, zone, now));
  const files = input.adapterLog ?? [];
  const logs = files.length > 0 && { logs: { files, timezone: zone } };
  const edges = offsets && { edges: parseField("offsets", () => parseOffsets(offsets)) };
  const upstream = parseClaim(pipeline, input);
  return { pipeline, window, upstream, ...parseTopic(pipeline, input.topic, !!upstream || !!edges), ...edges, ...logs };
}

/** A connector's own topics are not known here. The run says so if it does not read this one. */
function parseTopic({ id, kafka }: Pipeline, topic: string | undefined, isNeeded: boolean): Pick<RunRequest, "topic"> {
  const topics = kafka.subscription ?? (kafka.topic === null ? null : { names: [kafka.topic] });
  const refuse = (why: string): never => {
    const message = `The pipeline "${id}" reads ${topics ? describeSubscription(topics) : ""}. ${why}`;
    throw new ServiceError("invalid", message, "topic");
  };
  if (topic === undefined)
    return isNeeded && kafka.subscription
      ? refuse("Name the topic that the count, the ids or the offsets are of.")
      : {};
  const isRead =
    !topics || ("names" in topics ? topics.names : namesMatching(topics.pattern, [topic]))?.includes(topic);
  if (!isRead) refuse(`Name a topic of its own in place of "${topic}".`);
  return kafka.topic === null ? { topic } : {};
}

function parseClaim(pipeline: Pipeline, { count, ids, idsFile, idColumn }: RunInput): UpstreamClaim | null {
  const source = idsFile ?? ids;
  if (source === undefined) {
    if (idColumn) throw new ServiceError("invalid", "An id column is named, but no ids are given.", "idColumn");
    return count ? { kind: "count", count: parseField("count", () => parseCount(count)) } : null;
  }
  if (idsFile && ids) throw new ServiceError("invalid", "Give pasted ids or a file of ids, not both.", "ids");
  if (count) throw new ServiceError("invalid", "Give a count or ids, not both. The ids are counted.", "count");
  const field = idsFile ? "idsFile" : "ids";
  const identity = idPartsOf(pipeline);
  if (!identity) {
    throw new ServiceError(
      "invalid",
      `The pipeline "${pipeline.id}" has no identity, so its records cannot be matched with ids. ` +
        "Add one to the config, such as identity: { field: id, column: id }, or give a count instead.",
      field,
    );
  }
  return { kind: "ids", ...parseField(field, () => parseIds(source, identity, idColumn)) };
}
