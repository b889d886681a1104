import { createHash } from "node:crypto";
import { InputError } from "@/lib/input/errors";
import { SAVE_AS_TEXT } from "@/lib/input/text";
import type { AdapterLog, LogFileSummary } from "@/lib/model/adapter-log";
import { distinct } from "@/lib/model/grouping";
import { clip, formatCount } from "@/lib/wording/count";
import { bulksAcross } from "./bulk";
import { LogCounts, type WindowMs } from "./counts";
import { EntryReader } from "./entries";
import { FileSummary, type Subject } from "./file-summary";
import { LineReader } from "./lines";
import { unpack } from "./unpack";

interface LogLimits {
  files: number;
  /** Each file, as it is given. */
  fileBytes: number;
  /** All files together, once they are unpacked. */
  unpackedBytes: number;
  lines: number;
  /** Past this size, a gzip that is packed tighter than any log is refused without unpacking the rest. */
  tightBytes: number;
}

const GIB = 1024 ** 3;

/** canal-adapter starts a new file at 512 MB. */
export const LOG_LIMITS: LogLimits = {
  files: 20,
  fileBytes: GIB,
  unpackedBytes: 2 * GIB,
  lines: 30_000_000,
  tightBytes: GIB / 4,
};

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

export interface LogQuestion extends Subject, WindowMs {
  timezone: string;
}

interface Budget {
  limits: LogLimits;
  bytes: number;
  lines: number;
}

interface Read {
  file: Omit<LogFileSummary, "repeated">;
  summary: FileSummary;
  fingerprint: string;
}

/** Longer than any stack trace that a file could start in the middle of. */
const MOST_LINES_BEFORE_AN_ENTRY = 100_000;
const WHICH_FILE = "Give canal-adapter's logs/adapter/adapter.log, or one of its rotated .log.gz files.";
const NO_ENTRY = `is not a canal-adapter log: no line starts like "2026-12-24 01:00:00.000 [main] INFO logger - ". ${WHICH_FILE} ${SAVE_AS_TEXT}`;

const tooLarge = ({ fileBytes }: LogLimits): InputError =>
  new InputError(`is over ${formatBytes(fileBytes)}. ${SEND_LESS}`);

/** Streams the logs into a summary of what they say about one pipeline and window. */
export async function readLogs(
  files: LogFile[],
  question: LogQuestion,
  limits: LogLimits = LOG_LIMITS,
): Promise<AdapterLog> {
  if (files.length > limits.files) throw new InputError(`There are more than ${limits.files} logs. ${SEND_LESS}`);
  const oversized = files.find(({ size }) => size !== null && size > limits.fileBytes);
  if (oversized) throw about(oversized, tooLarge(limits));
  const budget = { limits, bytes: 0, lines: 0 };
  const reads: Read[] = [];
  for (const file of files) {
    try {
      reads.push(await readFile(file, question, budget));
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

async function* withinLimit(file: LogFile, limits: LogLimits): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of file.stream()) {
    size += chunk.length;
    if (size > limits.fileBytes) throw tooLarge(limits);
    yield chunk;
  }
}

async function readFile(file: LogFile, question: LogQuestion, budget: Budget): Promise<Read> {
  const { limits } = budget;
  const name = nameOf(file);
  const summary = new FileSummary(name, question);
  const entries = new EntryReader(question.timezone, (entry) => {
    summary.add(entry);
  });
  const linesBefore = budget.lines;
  const lines = new LineReader((line) => {
    if (++budget.lines > limits.lines) {
      throw new InputError(`takes the logs past ${formatCount(limits.lines)} lines. ${SEND_LESS}`);
    }
    entries.push(line);
    if (!entries.started && budget.lines - linesBefore > MOST_LINES_BEFORE_AN_ENTRY) throw new InputError(NO_ENTRY);
  });
  const content = createHash("sha256");
  const bytesBefore = budget.bytes;
  const unpacked = await unpack(withinLimit(file, limits), (bytes, bytesRead) => {
    budget.bytes += bytes.length;
    if (budget.bytes - bytesBefore > Math.max(limits.tightBytes, TIGHTEST_PACKING * bytesRead)) {
      throw new InputError(
        `unpacks to over ${TIGHTEST_PACKING} times its size, which no log does. If it is one, unpack it first.`,
      );
    }
    if (budget.bytes > limits.unpackedBytes) {
      throw new InputError(`takes the logs past ${formatBytes(limits.unpackedBytes)}, unpacked. ${SEND_LESS}`);
    }
    content.update(bytes);
    lines.push(bytes);
  });
  // Half a line could read as another error.
  if (!unpacked.partial) lines.end();
  entries.end();

  if (summary.counts.entries === 0 && unpacked.partial) {
    throw new InputError("is a gzip that is damaged or cut off before its first log line. Copy it again.");
  }
  if (budget.lines === linesBefore) throw new InputError(`is empty. ${WHICH_FILE}`);
  if (summary.counts.entries === 0) throw new InputError(NO_ENTRY);
  if (!summary.isAdapterLog) throw new InputError(`is a log, but no line of it is canal-adapter's. ${WHICH_FILE}`);
  return { file: { name, ...unpacked, ...summary.counts }, summary, fingerprint: content.digest("hex") };
}

function merge(reads: Read[], question: LogQuestion): AdapterLog {
  const isRepeat = (read: Read): boolean => reads.find(({ fingerprint }) => fingerprint === read.fingerprint) !== read;
  const summaries = reads
    .filter((read) => !isRepeat(read))
    .map(({ summary }) => summary)
    .sort((a, b) => a.counts.firstMs - b.counts.firstMs);
  const logCounts = new LogCounts(question);
  for (const summary of summaries) logCounts.addAll(summary.logCounts);
  for (const bulk of bulksAcross(summaries.map(({ counts, bulks }) => ({ ...counts, watch: bulks }))))
    logCounts.addBulk(bulk);
  const [lastLoad] = summaries.flatMap(({ loadBefore }) => loadBefore ?? []).sort((a, b) => b.atMs - a.atMs);
  const [failedWithin = null] = summaries.flatMap(({ loadFailedAtMs }) => loadFailedAtMs ?? []);
  return {
    timezone: question.timezone,
    files: reads.map((read) => ({ ...read.file, repeated: isRepeat(read) })),
    named: summaries.some(({ ownership }) => ownership.named),
    otherDestinations: distinct(summaries.flatMap(({ ownership }) => [...ownership.otherDestinations])),
    notLoadedAtMs: lastLoad?.failed ? lastLoad.atMs : failedWithin,
    ...logCounts.summary,
  };
}
