import { Recorder } from "@/lib/core/evidence/recorder";
import { maskFor } from "@/lib/core/masking/mask";
import { needsReplay } from "@/lib/core/recovery";
import { InputError } from "@/lib/input/errors";
import { decodeText } from "@/lib/input/text";
import { KafkaSource } from "@/lib/kafka/client/source";
import { labelOf, lineOf, logOf, parseSavedRecords, type SavedRecord } from "@/lib/kafka/replay/saved-records";
import { sendScript } from "@/lib/kafka/replay/send-script";
import { digestOf } from "@/lib/kafka/topic/describe-record";
import { isInTable, type Bucket } from "@/lib/model/accounting";
import { clusterOf } from "@/lib/model/connections";
import type { Facts } from "@/lib/model/facts";
import { mayBeCompacted } from "@/lib/model/facts/kafka";
import { isReplacing } from "@/lib/model/facts/table";
import { byPartition, groupBy } from "@/lib/model/grouping";
import { topicsOf } from "@/lib/model/mirror";
import type { KafkaConnection, Pipeline } from "@/lib/model/pipeline";
import type { PlanFile } from "@/lib/model/plan";
import type { RunRequest } from "@/lib/model/request";
import type { Run, Stored } from "@/lib/model/run";
import { spanAt, spanOf, unite } from "@/lib/model/span";
import { sourceWindowIn } from "@/lib/pipelines/mirror/stored";
import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { kcatCanWrite } from "@/lib/wording/kafka-commands";
import { launch } from "./launch";
import { parseRunInput } from "./run-input";

// For the command line alone: these hand over payloads as Kafka has them, which no server may.

export const MAX_SAVED_BYTES: number = 256 * 2 ** 20;

export interface SavedFiles {
  /** Empty where there is no such file yet. */
  read: (name: string) => Promise<Uint8Array>;
  append: (name: string, line: string) => void;
}

type Question = Omit<RunRequest, "id">;

function ask(ctx: ServiceContext, input: unknown): Question {
  requireInvestigator(ctx);
  return parseRunInput(ctx.config, input, new Date());
}

async function check(ctx: ServiceContext, question: Question, signal: AbortSignal): Promise<Run> {
  const ended = await (await launch(ctx, question, { signal })).done;
  if (ended.status === "finished") return ended.run;
  throw new ServiceError("conflict", `The check of what is missing did not finish: ${ended.error ?? ended.status}`);
}

function parseFile(name: string, bytes: Uint8Array): SavedRecord[] {
  const refuse = (why: string): never => {
    throw new ServiceError("invalid", `${name}: ${why}`);
  };
  if (bytes.length > MAX_SAVED_BYTES) refuse("The file is over 256 MiB. Split it at the end of a line.");
  try {
    return parseSavedRecords(decodeText(bytes) ?? refuse("This is not a text file. Delete it and save again."));
  } catch (error) {
    if (error instanceof InputError) refuse(error.message);
    throw error;
  }
}

/** Where the records of a log are read, and where they go. What a mirror dropped goes from its source to its target. */
function endsOf({ kafka, mirror, sink }: Pipeline, fromSource: boolean): Record<"from" | "to", KafkaConnection> {
  const own = kafka.connection;
  if (mirror?.direction === "in" && fromSource) return { from: mirror.connection, to: own };
  return { from: own, to: mirror?.direction === "out" && !sink ? mirror.connection : own };
}

export interface Saved {
  run: Run;
  files: { name: string; added: number; kept: number }[];
  problems: string[];
}

/** Adds each missing record to its file. One that the file has already stays as it is, since it may have been mended. */
export async function saveMissing(
  ctx: ServiceContext,
  input: unknown,
  disk: SavedFiles,
  signal: AbortSignal,
): Promise<Saved> {
  const question = ask(ctx, input);
  const { pipeline } = question;
  const saved: Saved = { run: await check(ctx, question, signal), files: [], problems: [] };
  for (const file of saved.run.plan?.files ?? []) {
    const { name } = file;
    const had = new Set(parseFile(name, await disk.read(name)).map((record) => labelOf(record.log, record)));
    const counts = { name, added: 0, kept: had.size };
    const connection = endsOf(pipeline, file.cluster !== undefined).from;
    const problems = await readPlanFile(file, { pipeline, connection }, signal, (record) => {
      if (had.has(labelOf(record.log, record))) return;
      disk.append(name, lineOf(record));
      counts.added += 1;
    });
    saved.files.push(counts);
    saved.problems.push(...problems);
  }
  return saved;
}

/** What becomes of a saved record. `held`: it may be missing, and cannot be sent safely. */
export type Sending = "send" | "arrived" | "waiting" | "held";

function bucketFinder({ offsetMap, ranges, plan }: Run): (record: SavedRecord) => Bucket | null {
  const own = offsetMap.flatMap(({ topic, partition, segments }) =>
    segments.map((one) => ({ ...one, topic, partition })),
  );
  const keyOf = (log: string, partition: number): string => `${log}:${partition}`;
  const finders = [plan?.ranges ?? [], ranges, own].map((among: Run["ranges"]) =>
    groupBy(
      among.map((range) => ({ ...range, ...spanOf(range) })),
      (one) => keyOf(logOf(one.topic, one.cluster), one.partition),
    ),
  );
  return ({ log, partition, offset }) =>
    finders.map((logs) => spanAt(logs.get(keyOf(log, partition)) ?? [], offset)?.bucket).find(Boolean) ?? null;
}

/** A replay can take a newer value's place, or double the rows that another table on the route has. */
function mayDoHarm(stored: unknown): boolean {
  const { table, topicSettings, route } = stored as Stored<
    Pick<Facts, "table" | "topicSettings"> & Partial<Pick<Facts, "route">>
  >;
  return !!route?.ok || (table.ok && isReplacing(table.value)) || mayBeCompacted(topicSettings);
}

/** The plan of the new check leaves out what has become unsafe to send since the file was saved. */
function offerFinder(files: PlanFile[]): (record: SavedRecord) => boolean {
  const offered = files.flatMap(({ topic, cluster, reads }) =>
    reads.map(({ letterOf, ...read }) => {
      const place = letterOf ? { ...letterOf, firstOffset: letterOf.offset, lastOffset: letterOf.offset } : read;
      return { key: `${logOf(topic, cluster)}:${place.partition}`, ...spanOf(place) };
    }),
  );
  const spans = new Map([...groupBy(offered, ({ key }) => key)].map(([key, own]) => [key, unite(own)]));
  return ({ log, partition, offset }) => spanAt(spans.get(`${log}:${partition}`) ?? [], offset) !== null;
}

/** A record of another log is in none of the run's ranges, as one that has crossed a mirror is in none. */
function refuseOtherLogs(name: string, records: SavedRecord[], { mirror }: Pipeline, topic: string): void {
  const source = mirror?.direction === "in" && logOf(topicsOf(mirror, topic)?.source ?? topic, mirror.sourceAlias);
  const other = records.find(({ log }) => log !== topic && log !== source);
  if (!other) return;
  const why = `This file has records of ${other.log}, and the pipeline reads ${topic}. Name the pipeline that it was saved for.`;
  throw new ServiceError("invalid", `${name}: ${why}`);
}

/** Checks the window again, and gives commands that send those of a file's records that are still missing. */
export async function scriptForMissing(
  ctx: ServiceContext,
  input: unknown,
  file: { name: string; bytes: Uint8Array },
  signal: AbortSignal,
): Promise<{ run: Run; script: Buffer; counts: Record<Sending, number>; unseen: boolean }> {
  const question = ask(ctx, input);
  const { pipeline } = question;
  const records = parseFile(file.name, file.bytes);
  const saved = records.map((record) => ({
    partition: record.partition,
    offset: record.offset,
    digest: digestOf(record),
  }));
  const run = await check(ctx, { ...question, saved }, signal);
  if ((run.topics?.length ?? 1) > 1)
    throw new ServiceError("invalid", `The pipeline has several topics. Name that of ${file.name}.`, "topic");
  const [bucketOf, topic] = [bucketFinder(run), run.offsetMap[0]?.topic ?? ""];
  if (run.offsetMap.length > 0) refuseOtherLogs(file.name, records, pipeline, topic);
  const unseen = run.plan?.mayMissReplay === true;
  const snapshot = await ctx.store.runs.snapshot(run.id);
  const wasCompared = snapshot ? sourceWindowIn(snapshot.facts) : () => false;
  // Elsewhere a record that Kafka has deleted since it was saved is in no file of the plan, and is still safe to send.
  const isOffered = !snapshot || mayDoHarm(snapshot.facts) ? offerFinder(run.plan?.files ?? []) : () => true;
  const sendingOf = (record: SavedRecord): Sending => {
    const bucket = bucketOf(record);
    if (bucket === "pending") return "waiting";
    if (bucket !== null && needsReplay(bucket))
      return unseen || !isOffered(record) || !record.headers.every(kcatCanWrite) ? "held" : "send";
    // The source's offsets are listed only while their records have not crossed.
    const crossed = bucket === null && record.log !== topic && run.outcome !== "cannot-tell" && wasCompared(record);
    return crossed || bucket === "byDesign" || (bucket !== null && isInTable(bucket)) ? "arrived" : "held";
  };
  const groups = groupBy(records, sendingOf);
  const sends = [...groupBy(groups.get("send") ?? [], ({ log }) => log)].map(([log, own]) => {
    const { to } = endsOf(pipeline, log !== topic);
    const copy = pipeline.mirror && to !== pipeline.kafka.connection ? topicsOf(pipeline.mirror, topic)?.target : null;
    return { to: { ...clusterOf(to), topic: copy ?? topic }, records: own };
  });
  const count = (sending: Sending): number => groups.get(sending)?.length ?? 0;
  const counts = { send: count("send"), arrived: count("arrived"), waiting: count("waiting"), held: count("held") };
  return { run, script: sendScript(sends), counts, unseen };
}

/** Reads a file's records as Kafka has them. Returns what kept any of them from being read. */
async function readPlanFile(
  file: PlanFile,
  { pipeline, connection }: { pipeline: Pipeline; connection: KafkaConnection },
  signal: AbortSignal,
  take: (record: SavedRecord) => void,
): Promise<string[]> {
  const kafka = new KafkaSource(connection, new Recorder(signal, pipeline.limits, maskFor(pipeline)));
  const log = logOf(file.topic, file.cluster);
  const problems: string[] = [];
  try {
    for (const [topic, reads] of groupBy(file.reads, (read) => read.topic)) {
      const originals = new Map(reads.map((read) => [`${read.partition}:${read.firstOffset}`, read.letterOf]));
      const reader = kafka.topic(topic);
      const layout = await reader.layout();
      const read = !layout.ok
        ? layout
        : await reader.read({
            title: "Records to replay",
            spans: new Map([...byPartition(reads)].map(([partition, own]) => [partition, unite(own.map(spanOf))])),
            columns: [],
            visit: ({ partition, offset, key, value, headers, everyHeader = [...headers] }) => {
              const original = originals.get(`${partition}:${offset}`);
              const place = original ? { ...original, offset: BigInt(original.offset) } : { partition, offset };
              const own = everyHeader.filter(([name]) => !original || !name.startsWith("__connect.errors."));
              take({ log, ...place, headers: own, key, value });
              return null;
            },
          });
      problems.push(...(read.ok ? read.value.problems : [`${read.reason} ${read.remedy}`]));
    }
    return problems;
  } finally {
    kafka.close();
  }
}
