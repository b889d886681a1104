import { SourceError } from "@/lib/core/evidence/source-error";
import { asItIs, type CellRules } from "@/lib/core/masking/cells";
import { parseCount } from "@/lib/input/count";
import { attempt, InputError, quote } from "@/lib/input/errors";
import { fold, wantedColumns } from "@/lib/input/ids/columns";
import { MAX_ID_LENGTH } from "@/lib/input/ids/limits";
import { MASKED } from "@/lib/model/evidence";
import type { FieldMapping } from "@/lib/model/pipeline";
import type { UpstreamClaim } from "@/lib/model/request";
import { listed, plural } from "@/lib/wording/count";
import type { SqlColumn, SqlResult } from "./sql-driver";

const AS_TEXT = "In `upstream.ids`, convert it to the text that the records hold, such as a UUID or hexadecimal.";

export function countFromRows({ columns, rows }: SqlResult): UpstreamClaim {
  const remedy = "Have `upstream.count` select one whole number, as `SELECT count(*)` does with no GROUP BY.";
  if (rows.length !== 1 || columns.length !== 1) {
    const height = rows.length > 1 ? "several rows" : plural(rows.length, "row");
    throw new SourceError(`The query gave ${height} of ${plural(columns.length, "column")}, not a count.`, remedy);
  }
  const value = rows[0]?.[0] ?? null;
  if (value === null) {
    throw new SourceError(
      "The query gave NULL, not a count.",
      "A sum of no rows is NULL. Write `COALESCE(sum(…), 0)`.",
    );
  }
  const count = attempt(() => parseCount(value));
  if (count instanceof InputError) throw new SourceError(`The query gave ${quote(value)}, not a count.`, remedy);
  return { kind: "count", count };
}

export function idsFromRows({ columns, rows }: SqlResult, identity: FieldMapping[]): UpstreamClaim {
  const chosen = chooseColumns(columns, identity);
  for (const { name, unfit } of chosen) {
    if (unfit === "binary") throw new SourceError(`The column \`${name}\` is binary.`, AS_TEXT);
    if (unfit === "floating-point") {
      throw new SourceError(
        `The column \`${name}\` is floating-point, which does not keep every digit of an id.`,
        "In `upstream.ids`, select an integer, a decimal or text.",
      );
    }
  }
  const ids = rows.map((row) => chosen.map((column) => usable(row[columns.indexOf(column)] ?? null, column)));
  return { kind: "ids", ids: [...new Map(ids.map((id) => [JSON.stringify(id), id])).values()] };
}

/** Where fields are masked, only the count or the ids are shown, whatever else the query selects. */
export function claimCells({ columns }: SqlResult, claim: UpstreamClaim, identity: FieldMapping[]): CellRules {
  const used = claim.kind === "count" ? columns : chooseColumns(columns, identity);
  return (name) => (used.some((column) => column.name === name) ? asItIs : () => MASKED);
}

/** By name where every part has a column of its name. Otherwise in order, unless a name says that the order is off. */
function chooseColumns(columns: SqlColumn[], identity: FieldMapping[]): SqlColumn[] {
  const named = wantedColumns(identity, undefined).names.map((names) =>
    columns.filter(({ name }) => names.map(fold).includes(fold(name))),
  );
  if (named.every((found) => found.length === 1) && new Set(named.flat()).size === identity.length) return named.flat();
  const inOrder = named.every((found, part) => found.length === 0 || found.some((each) => each === columns[part]));
  if (inOrder && columns.length === identity.length) return columns;
  const parts = listed(identity.map(({ column }) => `\`${column}\``));
  throw new SourceError(
    `The query's columns (${listed(columns.map(({ name }) => `\`${name}\``))}) do not match the identity (${parts}).`,
    `Have \`upstream.ids\` select one column for each part, and name them ${parts} with AS.`,
  );
}

function usable(value: string | null, { name }: SqlColumn): string {
  if (value === null || value === "") {
    throw new SourceError(
      `The column \`${name}\` is ${value === null ? "NULL" : "empty"} in some rows, which cannot be looked for.`,
      "Leave those rows out in the WHERE of `upstream.ids` if they are never produced, or select another column.",
    );
  }
  // MySQL gives a BINARY column's bytes as they are.
  if (/[\uFFFD\p{Cc}]/u.test(value)) throw new SourceError(`The column \`${name}\` holds bytes, not text.`, AS_TEXT);
  if (value.length > MAX_ID_LENGTH) {
    throw new SourceError(
      `The column \`${name}\` has a value of over ${MAX_ID_LENGTH} characters.`,
      "Have `upstream.ids` select the id alone.",
    );
  }
  return value;
}
