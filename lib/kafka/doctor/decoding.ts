import { problem, subjectsOf, warning, type Fault, type Subject } from "@/lib/core/doctor/findings";
import type { TopicRecord } from "@/lib/model/facts/records";
import { distinct, groupBy } from "@/lib/model/grouping";
import { valueOf, type Observed } from "@/lib/model/observed";
import { FORMAT_NAMES, type Undecodable } from "@/lib/model/record-format";
import { listed, plural } from "@/lib/wording/count";
import type { FetchedRecord } from "../client/source";
import { readingOf } from "../topic/describe-record";
import { kafkaFault, type Examination } from "./examination";
import { examineRegistry } from "./registry";
import { readSample, rowMakers } from "./sample";

const SAMPLE = 400;
const { decoding: DECODING } = subjectsOf("records", "Sampled records", { decoding: "Decoding" });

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

function problemsIn(examination: Examination, raw: FetchedRecord[]): Undecodable[] {
  return raw.flatMap((record) => {
    const value = readingOf(examination, record).decoded("value");
    return value?.ok === false ? [value.problem] : [];
  });
}

function examineDecoding(
  examination: Examination,
  raw: FetchedRecord[],
  records: TopicRecord[],
  read: Observed<unknown>,
): void {
  const needed = records.flatMap(({ undecoded }) => undecoded?.problem ?? []);
  const met = needed.length > 0 ? needed : problemsIn(examination, raw);
  const faults = [...groupBy(met, ({ reason }) => reason).values()].flatMap((same): Fault[] => {
    // A value that nothing is read from only goes unshown, and a few damaged records are not the config's fault.
    const matters = needed.length > 0 && (same[0]?.kind !== "damaged" || same.length * 2 > raw.length);
    return same[0] ? [(matters ? problem : warning)(same[0].reason, same[0].remedy)] : [];
  });
  const formats = raw.flatMap((record) => {
    const value = readingOf(examination, record).decoded("value");
    return value?.ok ? [FORMAT_NAMES[value.format]] : [];
  });
  const detail = `${formats.length} of ${plural(raw.length, "value")} read${formats.length > 0 ? `, as ${listed(distinct(formats))}` : ""}.`;
  examination.findings.judged(DECODING, { faults, detail }, read);
}
