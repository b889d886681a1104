import type { DeadBatch, DeadLetterCause, Suspect, Triage } from "@/lib/model/plan";
import { formatCount, plural } from "@/lib/wording/count";
import { CAUSE_ORIGINS, describeAlreadyInTable, describePlace, describeSpan, PARTIAL_TRIAGE } from "@/lib/wording/plan";
import { capped, paragraph, restInJson, type Style } from "./layout";

const MAX_CAUSES = 5;
const MAX_BATCHES = 5;
const MAX_SUSPECTS = 3;

export function triageLines(style: Style, triage: Triage): string[] {
  const { topic, records, alreadyInTable, complete, causes } = triage;
  return [
    ...paragraph(style, `Dead letters: ${plural(records, "record")} in ${topic}`),
    ...paragraph(style, alreadyInTable > 0 ? describeAlreadyInTable(alreadyInTable) : "", 2, "yellow"),
    ...paragraph(style, complete ? "" : PARTIAL_TRIAGE, 2, "yellow"),
    ...capped(causes, MAX_CAUSES, (cause) => causeLines(style, cause), restInJson(style, 2)),
  ];
}

export function describeSuspect(suspect: Suspect): string {
  const id = suspect.id === null ? "" : `, id ${suspect.id}`;
  return `${describePlace(suspect)}${id}: ${suspect.problem}`;
}

function causeLines(style: Style, cause: DeadLetterCause): string[] {
  const size = `${plural(cause.records, "record")} in ${plural(cause.batchCount, "batch", "batches")}`;
  const batches = cause.batches.slice(0, MAX_BATCHES);
  const rest = cause.batchCount - batches.length;
  return [
    ...paragraph(style, cause.cause, 2, "bold"),
    ...paragraph(style, `(${size}; ${CAUSE_ORIGINS[cause.takenFrom]})`, 4, "dim"),
    ...batches.flatMap((batch) => batchLines(style, batch)),
    ...paragraph(style, rest > 0 ? `and ${plural(rest, "more batch", "more batches")}; see --json` : "", 4),
  ];
}

function batchLines(style: Style, batch: DeadBatch): string[] {
  const inTable = batch.alreadyInTable > 0 ? `, ${formatCount(batch.alreadyInTable)} already in the table` : "";
  return [
    ...paragraph(style, `${describeSpan(batch)}: ${plural(batch.records, "record")}${inTable}`, 4),
    ...capped(
      batch.suspects,
      MAX_SUSPECTS,
      (suspect) => paragraph(style, `Suspect (inferred): ${describeSuspect(suspect)}`, 6),
      restInJson(style, 6),
    ),
  ];
}
