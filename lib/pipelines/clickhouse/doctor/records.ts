import { faultOf, problem, subjectsOf, warning, type Fault, type Judgement } from "@/lib/core/doctor/findings";
import type { Examination } from "@/lib/kafka/doctor/examination";
import { commitsIn, examineSample } from "@/lib/kafka/doctor/sample";
import { timeType } from "@/lib/kafka/identity/column-type";
import type { Facts } from "@/lib/model/facts";
import type { RowsFound, SinkRows, TopicRecord } from "@/lib/model/facts/records";
import type { TableShape } from "@/lib/model/facts/table";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { valueOf, type Observed } from "@/lib/model/observed";
import type { FieldMapping } from "@/lib/model/pipeline";
import { formatCount, listed, plural } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";
import { hasRows, readRowsShown } from "../client/lookup";
import { findRows, lookupSubject } from "../table/collect-rows";
import { looksLikeZoneShift, Placement } from "../table/placement";
import { system, type TableExamination } from "./grants";

export type Sampled = Pick<TopicRecord, "id" | "eventMs" | "digest"> & {
  /** The group has committed past it, so it should have a row. */
  passed: boolean;
  /** Null where it was not looked up. */
  rows: SinkRows[] | null;
};

const nameOf = ({ from, field }: FieldMapping): string =>
  field === null ? "the key" : `\`${field}\`${from === "key" ? " in the key" : ""}`;
const share = (part: number, whole: number): string => `${formatCount(part)} of ${plural(whole, "sampled record")}`;

/** A record that was sent twice is one record. Only another record with the same id counts. */
export function countRepeats(sample: Pick<Sampled, "id" | "digest">[]): number {
  const byId = groupBy(
    sample.filter(({ id }) => id !== null),
    ({ id }) => id,
  );
  return sumOf([...byId.values()], (same) => new Set(same.map(({ digest }) => digest)).size - 1);
}

/** `versions` is set where the sink keeps one row for many records by design. */
export function judgeIdentity(sample: Sampled[], identity: FieldMapping[], sink: string, versions: boolean): Judgement {
  const fields = listed(identity.map(nameOf));
  const columns = listed(identity.map(({ column }) => `\`${column}\``));
  const withId = sample.filter(({ id }) => id !== null);
  const faults: Fault[] = [];
  if (withId.length < sample.length) {
    const fault = (withId.length === 0 ? problem : warning)(
      `In ${share(sample.length - withId.length, sample.length)}, ${fields} is missing or does not fit ${columns} of ${sink}.`,
      "Check `identity` against the records. One without an id cannot be looked up.",
    );
    if (withId.length === 0) return { faults: [fault] };
    faults.push(fault);
  }
  const repeats = countRepeats(withId);
  if (repeats > 0 && !versions) {
    faults.push(
      (repeats * 10 > withId.length ? problem : warning)(
        `${fields} is not unique: ${share(repeats, withId.length)} repeat another's, so another record's row could pass for a lost one.`,
        "Name a field that is unique in `identity`, or list several that are unique together.",
      ),
    );
  }
  const asked = withId.filter(({ rows }) => rows !== null);
  if (asked.length === 0) return { faults, untried: `The sampled ids could not be looked up in ${sink}.` };
  const found = asked.filter(({ rows }) => rows?.length).length;
  const due = asked.filter(({ passed }) => passed);
  const missing = due.filter(({ rows }) => !rows?.length).length;
  if (found === 0 && due.length === 0) {
    return { faults, untried: `The consumer has passed no sampled record, and ${sink} has none of them yet.` };
  }
  if (found === 0) {
    faults.push(
      problem(
        `${sink} has no row for any of ${plural(due.length, "sampled record")} that the consumer has passed, going by ${fields} and ${columns}.`,
        "Check `identity` and `sink`. If they are right, these rows are missing: run `rowtrace investigate`.",
      ),
    );
  } else if (missing > 0) {
    faults.push(
      warning(
        `${sink} has no row for ${share(missing, due.length)} that the consumer has passed.`,
        "The others were found, so `identity` fits. Run `rowtrace investigate` to see what became of these.",
      ),
    );
  }
  return { faults, detail: `${share(found, sample.length)} found by ${columns}.` };
}

/** For each record that has a time and rows, how far the nearest row's time is from its own. Zero where they agree. */
export function timeDifferences(sample: Sampled[], placement: Pick<Placement, "sameTime">): number[] {
  return sample.flatMap(({ eventMs, rows }) => {
    const times = (rows ?? []).flatMap((row) => row.eventMs ?? []);
    if (eventMs === null || times.length === 0) return [];
    if (times.some((rowMs) => placement.sameTime(eventMs, rowMs))) return [0];
    return [Math.min(...times.map((rowMs) => Math.abs(rowMs - eventMs)))];
  });
}

export function judgeEventTime(
  sample: Sampled[],
  eventTime: FieldMapping,
  sink: string,
  placement: Pick<Placement, "sameTime">,
): Judgement {
  const [field, column] = [nameOf(eventTime), `\`${eventTime.column}\``];
  const timeless = sample.filter(({ eventMs }) => eventMs === null).length;
  const faults: Fault[] = [];
  if (timeless > 0) {
    const fault = (timeless === sample.length ? problem : warning)(
      `In ${share(timeless, sample.length)}, ${field} is missing or is not a time.`,
      "Set `eventTime.field` to a field that holds ISO 8601 text or an epoch.",
    );
    if (timeless === sample.length) return { faults: [fault] };
    faults.push(fault);
  }
  const differences = timeDifferences(sample, placement);
  if (differences.length === 0)
    return { faults, untried: "The records have times, but no row was found to compare them with." };
  const off = differences.filter((ms) => ms !== 0);
  const [first] = off;
  if (first !== undefined) {
    const shifted = first >= 60_000 && off.every((ms) => ms >= 60_000 && looksLikeZoneShift(ms));
    faults.push(
      (off.length * 2 > differences.length ? problem : warning)(
        `In ${share(off.length, differences.length)}, ${field} differs from ${column} of ${sink}, in one by ${formatDuration(first)}. A run calls such rows misplaced.`,
        shifted
          ? "That looks like a time zone. Check the pipeline's `timezone`, in which a time without a zone is read."
          : "Check that `eventTime` names a field and the column that it is written to.",
      ),
    );
  }
  return { faults, detail: `${share(differences.length - off.length, differences.length)} agree with ${column}.` };
}

const CHECKS = subjectsOf("records", "Sampled records", {
  identity: "identity",
  eventTime: "eventTime",
});
const TABLE = subjectsOf("clickhouse", "ClickHouse", { rows: "Rows by id", shown: "Row policies" });

/** Where the logs cannot confirm a record, a row that is hidden from the look-up is unknown. */
async function examineHiddenRows(examination: TableExamination, shape: TableShape): Promise<void> {
  const { clickhouse, findings, grants } = examination;
  const read = await readRowsShown(clickhouse, shape);
  const judged = (judgement: Judgement): void => {
    findings.judged(TABLE.shown, judgement, read);
  };
  if (!read.ok) judged({ faults: await grants.explain(read, [system("parts"), shape.storage], false) });
  else if (read.value.held === 0) judged({ untried: "The table has no small part whose rows could be counted." });
  else if (read.value.shown >= read.value.held) judged({});
  else {
    const { held, shown } = read.value;
    const { database, table } = shape.storage;
    // With `final = 1` in its profile, a user is shown fewer of such a table's rows too.
    const fault = (shape.collapses ? warning : problem)(
      `In the newest parts of \`${database}.${table}\`, ${clickhouse.connection.username} is shown ${formatCount(shown)} of ${plural(held, "row")}. A run cannot decide the hidden ones.`,
      "Exempt this user from the table's row policies, and from any `additional_table_filters` in its profile.",
    );
    judged({ faults: [fault] });
  }
}

/** `table` is null where ClickHouse could not be asked. */
export async function examineRecords(
  examination: Examination,
  table: TableExamination | null,
  readable: boolean,
): Promise<void> {
  const { pipeline, findings } = examination;
  const { identity, eventTime } = pipeline;
  const fits = [...(identity ? [CHECKS.identity] : []), ...(eventTime ? [CHECKS.eventTime] : [])];
  if (identity)
    findings.notTried([TABLE.rows], table ? "The table's columns are not known." : "ClickHouse could not be asked.");
  const { raw, records } = await examineSample(examination, readable, fits);
  if (!identity) {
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

async function lookUpRows(
  examination: TableExamination,
  shape: TableShape,
  records: TopicRecord[],
): Promise<Observed<RowsFound> | null> {
  const { findings, grants, scope } = examination;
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
  const anyRow = await hasRows(subject.value, null);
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
    const fault = problem(`${name} has no date or time column \`${eventTime.column}\`.`, fix);
    findings.judged(CHECKS.eventTime, { faults: [fault] }, facts.table);
  } else if (withTimes.length > 0) {
    findings.judged(CHECKS.eventTime, judgeEventTime(withTimes, eventTime, name, placement), found ?? facts.table);
  }
}

export function withRows(facts: Facts, records: TopicRecord[], found: RowsFound | null): Sampled[] {
  const committed = commitsIn(facts);
  return records.map(({ id, eventMs, digest, partition, offset }) => {
    const rows = id === null ? undefined : found?.byId.get(id);
    // Where a node did not answer, the rows that were not found may be on it.
    const isKnown = rows !== undefined && (rows.length > 0 || !found?.doubt);
    return { id, eventMs, digest, passed: offset < (committed.get(partition) ?? 0n), rows: isKnown ? rows : null };
  });
}
