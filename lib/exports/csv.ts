import { stringify } from "csv-stringify/sync";
import { z } from "zod";
import type { Evidence } from "@/lib/model/evidence";
import { groupOf, type Journey } from "@/lib/model/journey";
import type { FieldMapping } from "@/lib/model/pipeline";
import type { Plan, PlanRecord } from "@/lib/model/plan";
import { formatCount } from "@/lib/wording/count";

const partsSchema = z.array(z.string());

/** CSV with the ids under the identity's own headings, a column for each part, so that a run takes it back as it is. */
function idTable<T extends { id: string }>(
  items: readonly T[],
  identity: readonly FieldMapping[] | null,
  columns: Record<string, (item: T) => Cell>,
): string {
  const idHeadings = identity?.map(({ column }) => column) ?? ["id"];
  // The reader looks for the field's name too, and refuses a file in which two headings could be the id's.
  const fields = (identity ?? []).map(({ field }) => field?.split(".").at(-1));
  const taken = new Set([...idHeadings, ...fields]);
  const headings = Object.keys(columns).map((name) => (taken.has(name) ? `rowtrace_${name}` : name));
  const cells = Object.values(columns);
  const rows = items.map((item) => [...partsOf(item.id, idHeadings.length), ...cells.map((cell) => cell(item))]);
  return toCsv([...idHeadings, ...headings], rows);
}

/** An id of several parts is a JSON list. Any other stays whole in the first column: a guess could name another record. */
function partsOf(id: string, count: number): string[] {
  const parts = count > 1 ? jsonParts(id) : null;
  return parts?.length === count ? parts : Array.from({ length: count }, (_, index) => (index === 0 ? id : ""));
}

function jsonParts(id: string): string[] | null {
  try {
    return partsSchema.parse(JSON.parse(id));
  } catch {
    return null;
  }
}

export type Cell = string | number | null;

// What a spreadsheet takes for the start of a formula, with the full-width forms that some of them convert.
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
// The reader of ids takes one layer of quotes off, so a value with quotes of its own needs another.
const QUOTED = /^\s*['"“‘]/;
const INTEGER = /^-?\d+$/;

/** CSV that a spreadsheet can open without running anything in it. Whole numbers keep every digit, unadorned. */
export function toCsv(headings: readonly string[], rows: readonly (readonly Cell[])[]): string {
  // Spreadsheets in some locales split at semicolons, which would start a new cell in the middle of a value.
  return stringify(
    [headings, ...rows].map((row) => row.map(defuse)),
    { quoted_match: /[;\t\r]/ },
  );
}

/** The usual guard is one leading apostrophe. A pair does the same, and the reader of ids takes it off again. */
function defuse(cell: Cell): Cell {
  if (typeof cell !== "string" || INTEGER.test(cell)) return cell;
  return FORMULA.test(cell) || QUOTED.test(cell) ? `'${cell}'` : cell;
}

function shortfallOf({ error, truncated, rows, rowCount }: Evidence): string | null {
  if (error !== null) return "Incomplete: this call failed. The run shows its error.";
  if (!truncated) return null;
  const whole = rowCount > rows.length ? ` of ${formatCount(rowCount)}` : "";
  return `Cut short: these are the first ${formatCount(rows.length)}${whole} rows. Run the query again for the rest.`;
}

export function evidenceFileName(evidence: Evidence): string {
  return `evidence-${evidence.id}${shortfallOf(evidence) === null ? "" : "-incomplete"}.csv`;
}

/** Where rows are absent, a last row says so: a file that merely ended would read as the whole answer. */
export function evidenceCsv(evidence: Evidence): string {
  const shortfall = shortfallOf(evidence);
  const { columns, rows } = evidence;
  if (shortfall === null) return toCsv(columns, rows);
  if (columns.length === 0) return toCsv([shortfall], []);
  return toCsv(columns, [...rows, columns.map((_, index) => (index === 0 ? shortfall : null))]);
}

export function journeysCsv(journeys: readonly Journey[], identity: FieldMapping[] | null): string {
  return idTable(journeys, identity, {
    bucket: groupOf,
    last_stage: ({ lastStage }) => lastStage,
    kafka_partition: ({ kafka }) => kafka?.partition ?? null,
    kafka_offset: ({ kafka }) => kafka?.offset ?? null,
    kafka_timestamp: ({ kafka }) => kafka?.timestamp ?? null,
    records: ({ records }) => records,
    batch: ({ batch }) => batch,
    dead_letter_partition: ({ deadLetter }) => deadLetter?.partition ?? null,
    dead_letter_offset: ({ deadLetter }) => deadLetter?.offset ?? null,
    table_partitions: ({ tablePartitions }) => tablePartitions.join(" "),
    rows: ({ rows }) => rows,
    note: ({ note }) => note,
  });
}

export function rangesCsv({ ranges }: Plan): string {
  const keys = ["topic", "partition", "firstOffset", "lastOffset", "records", "bucket", "source", "until"] as const;
  const rows = ranges.map((range) => keys.map((key) => range[key]));
  return toCsv(["topic", "partition", "first_offset", "last_offset", "records", "bucket", "source", "until"], rows);
}

/** A line with no id would make the file useless as a list of ids. The ranges cover those records. */
export function recordsWithIds({ records }: Plan): (PlanRecord & { id: string })[] {
  return records.filter((record): record is PlanRecord & { id: string } => record.id !== null);
}

export function idsCsv(plan: Plan, identity: FieldMapping[] | null): string {
  return idTable(recordsWithIds(plan), identity, {
    ...(plan.records[0]?.topic !== undefined && {
      kafka_topic: ({ topic = null }: { topic?: string | null }) => topic,
    }),
    kafka_partition: ({ partition }) => partition,
    kafka_offset: ({ offset }) => offset,
    bucket: ({ bucket }) => bucket,
    source: ({ source }) => source,
  });
}
