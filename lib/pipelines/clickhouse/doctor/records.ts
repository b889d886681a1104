import { faultOf, problem, subjectsOf, warning, type Fault } from "@/lib/core/doctor/findings";
import type { FetchedRecord } from "@/lib/kafka/client/source";
import { kafkaFault } from "@/lib/kafka/doctor/acls";
import type { Examination, TableExamination } from "@/lib/kafka/doctor/examination";
import { examineRegistry } from "@/lib/kafka/doctor/registry";
import { readSample, rowMakers, withRows } from "@/lib/kafka/doctor/sample";
import { timeType } from "@/lib/kafka/identity/column-type";
import { readingOf } from "@/lib/kafka/topic/describe-record";
import type { RowsFound, TopicRecord } from "@/lib/model/facts/records";
import type { TableShape } from "@/lib/model/facts/table";
import { distinct, groupBy } from "@/lib/model/grouping";
import { valueOf, type Observed } from "@/lib/model/observed";
import { FORMAT_NAMES, type Undecodable } from "@/lib/model/record-format";
import { listed, plural } from "@/lib/wording/count";
import { hasRows } from "../client/lookup";
import { findRows, lookupSubject } from "../table/collect-rows";
import { Placement } from "../table/placement";
import { judgeEventTime, judgeIdentity } from "./fit";
import { examineHiddenRows } from "./hidden-rows";

const SAMPLE = 400;
const CHECKS = subjectsOf("records", "Sampled records", {
  decoding: "Decoding",
  identity: "identity",
  eventTime: "eventTime",
});
const TABLE = subjectsOf("clickhouse", "ClickHouse", { rows: "Rows by id" });

/** `table` is null where the pipeline has none, or ClickHouse could not be asked. */
export async function examineRecords(
  examination: Examination,
  table: TableExamination | null,
  readable: boolean,
): Promise<void> {
  const { pipeline, findings } = examination;
  const { sink, identity, eventTime, encoding } = pipeline;
  const fits = sink ? [...(identity ? [CHECKS.identity] : []), ...(eventTime ? [CHECKS.eventTime] : [])] : [];
  if (sink && identity)
    findings.notTried([TABLE.rows], table ? "The table's columns are not known." : "ClickHouse could not be asked.");
  const sample = readable ? await readSample(examination, SAMPLE) : null;
  const raw = (sample && valueOf(sample)) ?? [];
  const records = rowMakers(examination, raw);
  const without = sample?.ok ? "The topic holds no record to try it on." : "No record could be read.";
  if (encoding?.registry) await examineRegistry(examination, encoding.registry, raw);
  findings.notTried([CHECKS.decoding, ...fits], without);
  if (sample && !sample.ok) findings.read(CHECKS.decoding, sample, kafkaFault);
  else if (sample && raw.length > 0) examineDecoding(examination, raw, records, sample);
  if (sink && !identity) {
    const cause = "The pipeline has no `identity`, so a run goes by ClickHouse's logs alone, and cannot name ids.";
    const fix = "Add the field that is unique to each record, and its column: `identity: { field: id, column: id }`.";
    findings.judged(CHECKS.identity, { faults: [warning(cause, fix)] });
  }

  const shape = table && valueOf(table.facts.table);
  if (raw.length > 0)
    findings.notTried(
      fits,
      shape?.exists ? "No sampled record could be decoded into a row." : "The table's columns are not known.",
    );
  if (table && shape?.exists) await examineFit(table, shape, records);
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
  examination.findings.judged(CHECKS.decoding, { faults, detail }, read);
}

async function lookUpRows(
  examination: TableExamination,
  shape: TableShape,
  records: TopicRecord[],
): Promise<Observed<RowsFound> | null> {
  const { clickhouse, findings, grants, scope } = examination;
  if (scope.identity === null) return null;
  const subject = lookupSubject(examination);
  if (!subject.ok) {
    findings.judged(CHECKS.identity, { faults: [faultOf(subject)] }, subject);
    findings.judged(TABLE.rows, {
      faults: await grants.ofTables([shape.storage], !shape.onlyHere),
      untried: "`identity` does not fit the table.",
    });
    return null;
  }
  // With no id to look up, or no partition to look in, a look-up asks nothing. This always does.
  const anyRow = await hasRows(clickhouse, subject.value, null);
  const found = anyRow.ok ? await findRows(examination, "Sampled ids", records) : anyRow;
  const faults = found.ok ? [] : await grants.explain(found, [shape.storage], !shape.onlyHere);
  findings.judged(TABLE.rows, { faults }, anyRow, found);
  return found;
}

async function examineFit(examination: TableExamination, shape: TableShape, records: TopicRecord[]): Promise<void> {
  const { scope, facts, findings } = examination;
  const { identity, eventTime } = scope;
  const name = `\`${shape.storage.database}.${shape.storage.table}\``;
  const found = await lookUpRows(examination, shape, records);
  if (found?.ok) await examineHiddenRows(examination, shape);
  const sampleOf = (own: TopicRecord[]) => withRows(facts, own, found && valueOf(found));
  const withIds = sampleOf(records.filter(({ undecoded }) => undecoded?.hides !== "row"));
  if (identity && found && withIds.length > 0) {
    const versions = shape.collapses || records.some(({ version }) => version !== undefined);
    findings.judged(CHECKS.identity, judgeIdentity(withIds, identity, name, versions), found);
  }
  if (!eventTime) return;
  const placement = Placement.of(scope, shape);
  const withTimes = sampleOf(records.filter(({ undecoded }) => !undecoded));
  if (!placement) {
    const times = Object.keys(shape.columns).filter((column) => timeType(shape.columns[column] ?? "") !== null);
    const fix =
      times.length > 0 ? `Set \`eventTime.column\` to one of ${listed(times)}.` : "It has none. Remove `eventTime`.";
    findings.judged(
      CHECKS.eventTime,
      { faults: [problem(`${name} has no date or time column \`${eventTime.column}\`.`, fix)] },
      facts.table,
    );
  } else if (withTimes.length > 0) {
    findings.judged(CHECKS.eventTime, judgeEventTime(withTimes, eventTime, name, placement), found ?? facts.table);
  }
}
