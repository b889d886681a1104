import type { DeadBatch, DeadLetterCause, Suspect, Triage } from "@/lib/model/plan";
import { formatCount, plural } from "@/lib/wording/count";
import { CAUSE_ORIGINS, describeAlreadyInTable, describePlace, describeSpan, PARTIAL_TRIAGE } from "@/lib/wording/plan";
import { capped, paragraph, restIn, type Lines } from "./layout";

const MAX_CAUSES = 5;
const MAX_BATCHES = 5;
const MAX_SUSPECTS = 3;

export function triageLines(triage: Triage): Lines {
  const { topic, records, alreadyInTable, complete, causes } = triage;
  return [
    paragraph(`Dead letters: ${plural(records, "record")} in ${topic}`),
    alreadyInTable > 0 && paragraph(describeAlreadyInTable(alreadyInTable), 2, "yellow"),
    !complete && paragraph(PARTIAL_TRIAGE, 2, "yellow"),
    capped(causes, MAX_CAUSES, causeLines, restIn("--json", 2)),
  ];
}

export function describeSuspect(suspect: Suspect): string {
  const id = suspect.id === null ? "" : `, id ${suspect.id}`;
  return `${describePlace(suspect)}${id}: ${suspect.problem}`;
}

function causeLines(cause: DeadLetterCause): Lines {
  const size = `${plural(cause.records, "record")} in ${plural(cause.batchCount, "batch", "batches")}${cause.topic ? ` of ${cause.topic}` : ""}`;
  const batches = cause.batches.slice(0, MAX_BATCHES);
  const rest = cause.batchCount - batches.length;
  return [
    paragraph(cause.cause, 2, "bold"),
    paragraph(`(${size}; ${CAUSE_ORIGINS[cause.takenFrom]})`, 4, "dim"),
    batches.map(batchLines),
    rest > 0 && paragraph(`and ${plural(rest, "more batch", "more batches")}; see --json`, 4),
  ];
}

function batchLines(batch: DeadBatch): Lines {
  const inTable = batch.alreadyInTable > 0 ? `, ${formatCount(batch.alreadyInTable)} already in the table` : "";
  const suspectLines = (suspect: Suspect): Lines => paragraph(`Suspect (inferred): ${describeSuspect(suspect)}`, 6);
  return [
    paragraph(`${describeSpan(batch)}: ${plural(batch.records, "record")}${inTable}`, 4),
    capped(batch.suspects, MAX_SUSPECTS, suspectLines, restIn("--json", 6)),
  ];
}
