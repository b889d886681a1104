import { faultOf, problem, subjectsOf, warning, type Fault, type Subject } from "@/lib/core/doctor/findings";
import type { Recorder } from "@/lib/core/evidence/recorder";
import type { Facts } from "@/lib/model/facts";
import type { PartitionBounds } from "@/lib/model/facts/kafka";
import type { TopicRecord } from "@/lib/model/facts/records";
import { distinct, groupBy } from "@/lib/model/grouping";
import { mapObserved, observed, valueOf, type Gap, type Observed } from "@/lib/model/observed";
import { FORMAT_NAMES, type RegistryConnection } from "@/lib/model/record-format";
import { maxOffset, minOffset, sizeOf } from "@/lib/model/span";
import { listed, plural } from "@/lib/wording/count";
import type { FetchedRecord } from "../client/source";
import type { Collection } from "../collection";
import { RegistrySource } from "../records/registry";
import { requireWhole, type Spans } from "../topic/collect-records";
import { describer, readingOf } from "../topic/describe-record";
import { kafkaFault, type Examination } from "./examination";

const CHECKS = subjectsOf("registry", "Schema Registry", { schemas: "Schemas" });
const MOST_PARTITIONS = 16;
const MOST_BYTES = 32 * 2 ** 20;
const SAMPLE = 400;
const { decoding: DECODING } = subjectsOf("records", "Sampled records", { decoding: "Decoding" });

/** Asks for the first schema. That there is none, or that it is another team's, still shows that the registry answers. */
export async function registryOutage(connection: RegistryConnection, recorder: Recorder): Promise<Gap | null> {
  const first = await new RegistrySource(connection, recorder).byId(1);
  return first.ok || /has no schema|denied reading|is not Avro/.test(first.reason) ? null : first;
}

/** Sampling has fetched the schemas that the records name. */
async function examineRegistry(
  examination: Examination,
  connection: RegistryConnection,
  sample: FetchedRecord[],
): Promise<void> {
  const { findings, recorder, decoder } = examination;
  const calls = recorder.evidence.filter(({ source }) => source === "registry");
  if (calls.length === 0) {
    const outage = await registryOutage(connection, recorder);
    if (outage) findings.read(CHECKS.schemas, outage);
    else findings.notTried([CHECKS.schemas], "The registry answers, but no sampled record names a schema.");
    return;
  }
  const failures = sample.flatMap((record) =>
    (["value", "key"] as const).flatMap((side) => {
      const decoded = decoder.decode(record, side);
      return decoded?.ok === false && decoded.problem.kind === "registry" ? [decoded.problem] : [];
    }),
  );
  const evidence = calls.map(({ id }) => id);
  const fetched = calls.filter(({ error }) => error === null).length;
  const faults = distinct(failures).map(faultOf);
  // JSON behind a schema's id is read without the schema, so no record tells of that failure.
  const [refusal] = calls.flatMap(({ error }) => error ?? []);
  if (faults.length === 0 && refusal !== undefined) {
    faults.push(warning(refusal, "The sampled records can be read without it. Check the registry's connection."));
  }
  findings.judged(
    CHECKS.schemas,
    { faults, detail: `${plural(fetched, "schema")} fetched.` },
    observed(null, evidence),
  );
}

export const commitsIn = (facts: Facts): Map<number, bigint> =>
  valueOf(facts.commits)?.[0]?.committed ?? new Map<number, bigint>();

/**
 * The last records that the consumer has passed, since those should have rows. They are neighbours, which is where a
 * field that is not unique repeats. Where it has passed none, the last of all.
 */
export function planSample(facts: Facts, records: number): Spans {
  const [partitions, committed] = [valueOf(facts.bounds)?.partitions ?? [], commitsIn(facts)];
  const upTo = (endOf: (bounds: PartitionBounds) => bigint) =>
    partitions
      .map((bounds) => ({ partition: bounds.partition, start: bounds.logStart, end: endOf(bounds) }))
      .filter((span) => sizeOf(span) > 0)
      .slice(0, MOST_PARTITIONS);
  const passed = upTo(({ partition, highWatermark }) => minOffset(highWatermark, committed.get(partition) ?? 0n));
  const chosen = passed.length > 0 ? passed : upTo(({ highWatermark }) => highWatermark);
  const each = BigInt(Math.ceil(records / Math.max(1, chosen.length)));
  return new Map(
    chosen.map(({ partition, start, end }) => [partition, [{ start: maxOffset(start, end - each), end }]]),
  );
}

/** The sample's records that have a value, with their schemas fetched. The evidence has none of their content. */
export async function readSample(
  { facts, topic, decoder }: Collection,
  count: number,
): Promise<Observed<FetchedRecord[]>> {
  if (!facts.bounds.ok) return facts.bounds;
  const spans = planSample(facts, count);
  if (!topic || spans.size === 0) return observed([], []);
  const records: FetchedRecord[] = [];
  let bytes = 0;
  const read = await topic.read({
    title: "Sampled records",
    spans,
    columns: ["partition", "offset", "timestamp"],
    prepare: decoder.prepare,
    visit: (record) => {
      if (record.value === null || record.aborted || bytes > MOST_BYTES) return null;
      bytes += record.value.length;
      records.push(record);
      return () => [record.partition, record.offset, record.timestampMs];
    },
  });
  return mapObserved(requireWhole(read, "Check the brokers' health."), () => records);
}

/** Those that should make a row, as a run would see them under the scope's `identity` and `eventTime`. */
export function rowMakers(collection: Collection, records: FetchedRecord[]): TopicRecord[] {
  const describe = describer(collection);
  return records.map((record) => describe(record, false)).filter(({ tombstone, filtered }) => !tombstone && !filtered);
}

/** Reads a sample of the topic and decodes it. `further` are checks that need such records. */
export async function examineSample(
  examination: Examination,
  readable: boolean,
  further: Subject[] = [],
): Promise<{ raw: FetchedRecord[]; records: TopicRecord[] }> {
  const { pipeline, findings } = examination;
  const sample = readable ? await readSample(examination, SAMPLE) : null;
  const raw = (sample && valueOf(sample)) ?? [];
  const records = rowMakers(examination, raw);
  const without = sample?.ok ? "The topic holds no record to try it on." : "No record could be read.";
  if (pipeline.encoding?.registry) await examineRegistry(examination, pipeline.encoding.registry, raw);
  findings.notTried([DECODING, ...further], without);
  if (sample && !sample.ok) findings.read(DECODING, sample, kafkaFault);
  else if (sample && raw.length > 0) examineDecoding(examination, raw, records, sample);
  return { raw, records };
}

function examineDecoding(
  examination: Examination,
  raw: FetchedRecord[],
  records: TopicRecord[],
  read: Observed<unknown>,
): void {
  const needed = records.flatMap(({ undecoded }) => undecoded?.problem ?? []);
  const values = raw.flatMap((record) => readingOf(examination, record).decoded("value") ?? []);
  const met = needed.length > 0 ? needed : values.flatMap((value) => (value.ok ? [] : [value.problem]));
  const faults = [...groupBy(met, ({ reason }) => reason).values()].flatMap((same): Fault[] => {
    // A value that nothing is read from only goes unshown, and a few damaged records are not the config's fault.
    const matters = needed.length > 0 && (same[0]?.kind !== "damaged" || same.length * 2 > raw.length);
    return same[0] ? [(matters ? problem : warning)(same[0].reason, same[0].remedy)] : [];
  });
  const formats = values.flatMap((value) => (value.ok ? [FORMAT_NAMES[value.format]] : []));
  const detail = `${formats.length} of ${plural(raw.length, "value")} read${formats.length > 0 ? `, as ${listed(distinct(formats))}` : ""}.`;
  examination.findings.judged(DECODING, { faults, detail }, read);
}
