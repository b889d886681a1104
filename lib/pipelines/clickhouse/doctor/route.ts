import { subjectsOf, warning, type Fault } from "@/lib/core/doctor/findings";
import { code } from "@/lib/core/phrases";
import { valueOf } from "@/lib/model/observed";
import { listed } from "@/lib/wording/count";
import type { Step } from "../client/definitions";
import { spelled } from "../client/grants";
import { readConsumerErrors } from "../client/kafka-consumers";
import { keepingOf } from "../route/discover";
import { vet } from "../route/vetting";
import { system, type TableExamination } from "./grants";

const { route: ROUTE } = subjectsOf("clickhouse", "ClickHouse", { route: "Views on the route" });

async function faultsOf({ clickhouse, grants }: TableExamination, step: Step): Promise<Fault[]> {
  const { hop, view, table } = step;
  const hidden = (database: string): Fault[] => [grants.lacks(`SHOW ON ${spelled(database)}.*`)];
  if (hop?.kind === "view" && !view) return hidden(hop.name.database);
  if (!table) return hop ? grants.ofTables([hop.to]) : [];
  // Selecting from a Kafka table would consume its records.
  const isRead = !["none", "elsewhere"].includes(keepingOf(table));
  const faults = isRead
    ? await grants.ofTables([table.readAs])
    : table.columns.length === 0
      ? hidden(table.database)
      : [];
  if (faults.length > 0 || !hop) return faults;
  const vetted = await vet(clickhouse, step);
  return vetted.ok ? [] : [warning(`No run can check ${code(hop.name.table)}. ${vetted.reason}`, vetted.remedy)];
}

export async function examineRoute(examination: TableExamination): Promise<void> {
  const { clickhouse, facts, findings, grants } = examination;
  const { hops = [], kafkaTable } = valueOf(facts.route) ?? {};
  if (hops.length === 0) return;
  const faults = kafkaTable ? await grants.ofTables([system("kafka_consumers")]) : [];
  const consumers = kafkaTable && faults.length === 0 ? await readConsumerErrors(clickhouse, kafkaTable.name) : null;
  if (consumers?.ok === false) faults.push(warning(consumers.reason, consumers.remedy));
  // That table appears with its first row, so only a denial says anything.
  if (kafkaTable?.errorMode === "dead_letter_queue")
    faults.push(...(await grants.ofTables([system("dead_letter_queue")])).filter((fault) => fault.grants));
  for (const step of clickhouse.steps) faults.push(...(await faultsOf(examination, step)));
  const detail = `Records pass ${listed(hops.map(({ name }) => code(name.table)))}.`;
  findings.judged(ROUTE, { faults, detail }, facts.route);
}
