import { problem, subjectsOf, warning } from "@/lib/core/doctor/findings";
import type { TableShape } from "@/lib/model/facts/table";
import { formatCount, plural } from "@/lib/wording/count";
import { readRowsShown } from "../client/hidden-rows";
import { system, type TableExamination } from "./grants";

const { shown: CHECK } = subjectsOf("clickhouse", "ClickHouse", { shown: "Row policies" });

/** Where the logs cannot confirm a record, a row that is hidden from the look-up would be called lost. */
export async function examineHiddenRows(examination: TableExamination, shape: TableShape): Promise<void> {
  const { clickhouse, findings, grants } = examination;
  const read = await readRowsShown(clickhouse, shape);
  if (!read.ok) {
    findings.judged(CHECK, { faults: await grants.explain(read, [system("parts"), shape.storage], false) }, read);
    return;
  }
  const { held, shown } = read.value;
  if (held === 0) findings.judged(CHECK, { untried: "The table has no small part whose rows could be counted." }, read);
  else if (shown >= held) findings.judged(CHECK, {}, read);
  else {
    const { database, table } = shape.storage;
    // With `final = 1` in its profile, a user is shown fewer of such a table's rows too.
    const fault = (shape.collapses ? warning : problem)(
      `In the newest parts of \`${database}.${table}\`, ${clickhouse.connection.username} is shown ${formatCount(shown)} of ${plural(held, "row")}. A run can call the hidden ones lost.`,
      "Exempt this user from the table's row policies, and from any `additional_table_filters` in its profile.",
    );
    findings.judged(CHECK, { faults: [fault] }, read);
  }
}
