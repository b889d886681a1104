import { faultOf, problem, subjectsOf, warning } from "@/lib/core/doctor/findings";
import type { Examination } from "@/lib/kafka/doctor/examination";
import { commitsIn, examineSample } from "@/lib/kafka/doctor/sample";
import { timeType } from "@/lib/kafka/identity/column-type";
import type { Facts } from "@/lib/model/facts";
import type { RowsFound, TopicRecord } from "@/lib/model/facts/records";
import type { TableShape } from "@/lib/model/facts/table";
import { valueOf, type Observed } from "@/lib/model/observed";
import { formatCount, listed, plural } from "@/lib/wording/count";
import { hasRows, readRowsShown } from "../client/lookup";
import { findRows, lookupSubject } from "../table/collect-rows";
import { Placement } from "../table/placement";
import { judgeEventTime, judgeIdentity, type Sampled } from "./fit";
import { system, type TableExamination } from "./grants";

const CHECKS = subjectsOf("records", "Sampled records", {
  identity: "identity",
  eventTime: "eventTime",
});
const TABLE = subjectsOf("clickhouse", "ClickHouse", { rows: "Rows by id", shown: "Row policies" });

/** Where the logs cannot confirm a record, a row that is hidden from the look-up is unknown. */
async function examineHiddenRows(examination: TableExamination, shape: TableShape): Promise<void> {
  const { clickhouse, findings, grants } = examination;
  const read = await readRowsShown(clickhouse, shape);
  if (!read.ok) {
    findings.judged(TABLE.shown, { faults: await grants.explain(read, [system("parts"), shape.storage], false) }, read);
    return;
  }
  const { held, shown } = read.value;
  if (held === 0)
    findings.judged(TABLE.shown, { untried: "The table has no small part whose rows could be counted." }, read);
  else if (shown >= held) findings.judged(TABLE.shown, {}, read);
  else {
    const { database, table } = shape.storage;
    // With `final = 1` in its profile, a user is shown fewer of such a table's rows too.
    const fault = (shape.collapses ? warning : problem)(
      `In the newest parts of \`${database}.${table}\`, ${clickhouse.connection.username} is shown ${formatCount(shown)} of ${plural(held, "row")}. A run cannot decide the hidden ones.`,
      "Exempt this user from the table's row policies, and from any `additional_table_filters` in its profile.",
    );
    findings.judged(TABLE.shown, { faults: [fault] }, read);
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
    findings.judged(
      CHECKS.eventTime,
      { faults: [problem(`${name} has no date or time column \`${eventTime.column}\`.`, fix)] },
      facts.table,
    );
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
