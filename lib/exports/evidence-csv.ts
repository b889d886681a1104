import type { Evidence } from "@/lib/model/evidence";
import { formatCount } from "@/lib/wording/count";
import { toCsv } from "./csv";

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
