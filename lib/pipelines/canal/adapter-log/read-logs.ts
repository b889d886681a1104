import { createHash } from "node:crypto";
import { InputError } from "@/lib/input/errors";
import { SAVE_AS_TEXT } from "@/lib/input/text";
import type { AdapterLog } from "@/lib/model/adapter-log";
import { distinct, sumOf } from "@/lib/model/grouping";
import { clip, formatCount } from "@/lib/wording/count";
import { countBulksAcross } from "./bulk";
import { LogCounts } from "./counts";
import { EntryReader } from "./entries";
import { FileSummary, type LogQuestion } from "./file-summary";
import { LineReader } from "./lines";
import { unpack } from "./unpack";

const GIB = 1024 ** 3;

export const LOG_LIMITS = {
  files: 20,
  /** Each file, as it is given. canal-adapter starts a new one at 512 MB. */
  fileBytes: GIB,
  /** All files together, once they are unpacked. */
  unpackedBytes: 2 * GIB,
  lines: 30_000_000,
  /** Past this size, a gzip that is packed tighter than any log is refused without unpacking the rest. */
  tightBytes: GIB / 4,
};
type Limits = typeof LOG_LIMITS;

/** Even a log of one stack trace over and over packs only about 100 to 1. */
const TIGHTEST_PACKING = 200;

const SEND_LESS = "Give only the files around the window, or only the lines that `grep -A30 ERROR` keeps.";

function formatBytes(bytes: number): string {
  return bytes >= GIB ? `${bytes / GIB} GiB` : `${bytes.toLocaleString("en-US")} bytes`;
}

/** A `File` is one. */
export interface LogFile {
  name: string;
  /** Null where it is not known beforehand, as for a pipe. */
  size: number | null;
  stream: () => AsyncIterable<Uint8Array>;
}

/** Longer than any stack trace that a file could start in the middle of. */
const MOST_LINES_BEFORE_AN_ENTRY = 100_000;
const WHICH_FILE = "Give canal-adapter's logs/adapter/adapter.log, or one of its rotated .log.gz files.";
const NO_ENTRY = `is not a canal-adapter log: no line starts like "2026-12-24 01:00:00.000 [main] INFO logger - ". ${WHICH_FILE} ${SAVE_AS_TEXT}`;

const tooLarge = ({ fileBytes }: Limits): InputError =>
  new InputError(`is over ${formatBytes(fileBytes)}. ${SEND_LESS}`);

/** Streams the logs into a summary of what they say about one pipeline and window. */
export async function readLogs(
  files: LogFile[],
  question: LogQuestion,
  limits: Limits = LOG_LIMITS,
): Promise<AdapterLog> {
  if (files.length > limits.files) throw new InputError(`There are more than ${limits.files} logs. ${SEND_LESS}`);
  const oversized = files.find(({ size }) => size !== null && size > limits.fileBytes);
  if (oversized) throw about(oversized, tooLarge(limits));
  const reads: FileSummary[] = [];
  for (const file of files) {
    try {
      reads.push(await readFile(file, question, limits, reads));
    } catch (error) {
      throw error instanceof InputError ? about(file, error) : error;
    }
  }
  return merge(reads, question);
}

const nameOf = ({ name }: LogFile): string => clip(name.replace(/\p{Cc}/gu, " "), 300);

function about(file: LogFile, { message }: InputError): InputError {
  return new InputError(`${file.name === "-" ? "Standard input" : `The file ${nameOf(file)}`} ${message}`);
}

async function* withinLimit(file: LogFile, limits: Limits): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of file.stream()) {
    size += chunk.length;
    if (size > limits.fileBytes) throw tooLarge(limits);
    yield chunk;
  }
}

async function readFile(file: LogFile, question: LogQuestion, limits: Limits, earlier: FileSummary[]) {
  const summary = new FileSummary(nameOf(file), question, [...earlier]);
  const { content } = summary;
  const entries = new EntryReader(question.timezone, summary);
  const linesLeft = limits.lines - sumOf(earlier, (read) => read.content.lines);
  const bytesLeft = limits.unpackedBytes - sumOf(earlier, (read) => read.content.bytes);
  const lines = new LineReader((line) => {
    if (++content.lines > linesLeft) {
      throw new InputError(`takes the logs past ${formatCount(limits.lines)} lines. ${SEND_LESS}`);
    }
    entries.push(line);
    if (!entries.started && content.lines > MOST_LINES_BEFORE_AN_ENTRY) throw new InputError(NO_ENTRY);
  });
  const hash = createHash("sha256");
  const unpacked = await unpack(withinLimit(file, limits), (bytes, bytesRead) => {
    content.bytes += bytes.length;
    if (content.bytes > Math.max(limits.tightBytes, TIGHTEST_PACKING * bytesRead)) {
      throw new InputError(
        `unpacks to over ${TIGHTEST_PACKING} times its size, which no log does. If it is one, unpack it first.`,
      );
    }
    if (content.bytes > bytesLeft) {
      throw new InputError(`takes the logs past ${formatBytes(limits.unpackedBytes)}, unpacked. ${SEND_LESS}`);
    }
    hash.update(bytes);
    lines.push(bytes);
  });
  // Half a line could read as another error.
  if (!unpacked.partial) lines.end();
  entries.end();

  if (summary.file.entries === 0 && unpacked.partial) {
    throw new InputError("is a gzip that is damaged or cut off before its first log line. Copy it again.");
  }
  if (content.lines === 0) throw new InputError(`is empty. ${WHICH_FILE}`);
  if (summary.file.entries === 0) throw new InputError(NO_ENTRY);
  if (!summary.isAdapterLog) throw new InputError(`is a log, but no line of it is canal-adapter's. ${WHICH_FILE}`);
  content.fingerprint = hash.digest("hex");
  const repeated = earlier.some((read) => read.content.fingerprint === content.fingerprint);
  Object.assign(summary.file, unpacked, { repeated });
  return summary;
}

function merge(reads: FileSummary[], question: LogQuestion): AdapterLog {
  const summaries = reads.filter(({ file }) => !file.repeated).sort((a, b) => a.file.firstMs - b.file.firstMs);
  const counts = new LogCounts(question);
  for (const summary of summaries) counts.addAll(summary.counts.summary);
  countBulksAcross(counts, summaries);
  const [lastLoad] = summaries.flatMap(({ loadBefore }) => loadBefore ?? []).sort((a, b) => b.atMs - a.atMs);
  const [failedWithin = null] = summaries.flatMap(({ loadFailedAtMs }) => loadFailedAtMs ?? []);
  return {
    timezone: question.timezone,
    files: reads.map(({ file }) => file),
    named: summaries.some(({ ownership }) => ownership.named),
    otherDestinations: distinct(summaries.flatMap(({ ownership }) => [...ownership.otherDestinations])),
    notLoadedAtMs: lastLoad?.kind === "not-loaded" ? lastLoad.atMs : failedWithin,
    ...counts.summary,
  };
}
