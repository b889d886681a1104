import type { Case } from "@/lib/core/case";
import { errorBehind } from "@/lib/core/classification";
import { BAD_RECORD } from "@/lib/core/error-kinds";
import { batches, batchesIn, causesPhrase, code, offsetsPhrase, replayPhrase, subject } from "@/lib/core/phrases";
import type { Reason } from "@/lib/core/reasons";
import { recordsIn, type Segment } from "@/lib/core/segments";
import { couldNotRead, type Draft, type Rule } from "@/lib/core/stage";
import { isInTable } from "@/lib/model/accounting";
import { evidenceOf, gap } from "@/lib/model/observed";
import { formatCount } from "@/lib/wording/count";
import { forRecords } from "../for-records";

// Reading more of the dead-letter topic would not change these.
const EXPLAINED: Reason[] = ["undecoded", "rowless"];

/** The records that are in both the dead-letter topic and the table. */
export const writtenAnyway = ({ segments }: Case): Segment[] =>
  segments.filter(({ letter, bucket }) => letter && isInTable(bucket));

function deadLettered(dead: Segment[], investigated: Case): Draft {
  const { facts } = investigated;
  const badRecord = dead.some(
    (segment) => BAD_RECORD.test(errorBehind(segment) ?? "") || errorBehind(segment) === null,
  );
  const wholeBatches =
    badRecord &&
    recordsIn(dead) > batchesIn(dead) &&
    dead.some(({ attempt, letter }) => attempt?.ending === "failed" || letter?.batch);
  const whole = " One bad record takes its whole batch with it, so the batch holds good records too.";
  return {
    effect: "failing",
    label: `${formatCount(recordsIn(dead))} dead-lettered`,
    summary: `${subject(dead, "is", "are")} in ${code(facts.target.dlq ?? "")} and not in the table`,
    detail: `${batches(dead)} failed: ${offsetsPhrase(dead)}.${wholeBatches ? whole : ""}${causesPhrase(dead)} ${replayPhrase(investigated, dead)}`,
    nextStep: badRecord
      ? `Mend the bad record, then replay each batch whole, with its good records${writtenAnyway(investigated).length > 0 ? ", but for those that are already in the table" : ""}.`
      : "Remove the cause, then replay these records.",
    evidence: evidenceOf(facts.deadLetters, facts.ledger, facts.rows),
  };
}

function alreadyWritten(written: Segment[], { facts }: Case): Draft {
  return {
    effect: "warning",
    certainty: written.every(({ logged }) => logged) ? "proven" : "inferred",
    label: "Dead letters already written",
    summary: `${subject(written, "is", "are")} in the dead-letter topic and also in the table`,
    detail: `They are ${offsetsPhrase(written)}.${causesPhrase(written)}`,
    nextStep: "Do not replay them: that would duplicate their rows.",
    evidence: evidenceOf(facts.deadLetters, facts.rows, facts.ledger),
  };
}

function unreadable({ facts, segments, incomplete }: Case): Draft | null {
  if (facts.target.dlq === null) return null;
  const { deadLetters } = facts;
  if (!deadLetters.ok) return couldNotRead("The dead-letter topic", deadLetters);
  // A letter is only evidence that a batch failed once. What became of its record has to be settled elsewhere.
  const unsettled = segments.some(({ bucket, reason, letter, firstMs }) =>
    letter
      ? !["present", "misplaced", "deadLettered", "pending"].includes(bucket) && !EXPLAINED.includes(reason)
      : bucket === "unknown" && firstMs === null,
  );
  if (deadLetters.value.complete && !(deadLetters.value.letters.length > 0 && (unsettled || incomplete))) return null;
  const reason = deadLetters.value.complete
    ? "It has records from the window that could not be traced to the table."
    : "Only part of it was read, because a partition failed or it holds more than `limits.maxRecords`.";
  const draft = couldNotRead(
    "All of the dead-letter topic",
    gap(reason, "Run again with a shorter window.", deadLetters.evidence),
  );
  if (!deadLetters.value.complete) return draft;
  return {
    ...draft,
    summary: "Some dead letters could not be traced",
    nextStep: "See what the Table stage could not decide.",
  };
}

/** The same rules serve a connector and a consumer that is known only by its group. */
export function deadLetterRules(stage: "connector" | "consumer"): Rule[] {
  return [
    {
      id: `${stage}.dead-lettered`,
      meaning:
        "Records are in the dead-letter topic and not in the table. Without headers they are matched by key and value. It cannot prove which record spoiled a batch. The triage infers it.",
      cause: "The loader could not store some records, and set them aside.",
      check: forRecords("dead-letter", deadLettered),
    },
    {
      id: `${stage}.dead-letters-written`,
      meaning:
        "Records in the dead-letter topic have a row all the same. It cannot say whether the row came before or after the letter.",
      check: forRecords(writtenAnyway, alreadyWritten),
    },
    {
      id: `${stage}.dead-letters-unread`,
      meaning:
        "The dead-letter topic could not be read in full, or its records could not be traced. It cannot tell lost from dead-lettered.",
      check: unreadable,
    },
  ];
}
