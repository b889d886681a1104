import type { Case } from "@/lib/diagnosis/case";
import { batchStartOf, errorBehind } from "@/lib/diagnosis/ruling";
import type { Entry } from "@/lib/diagnosis/tally";
import { kindOfCause } from "@/lib/diagnosis/triage";
import { groupBy } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { PlanStep } from "@/lib/model/plan";
import type { Stage } from "@/lib/model/stage";
import { shellCommand } from "@/lib/wording/shell";
import { passedOver, setDeadLetterTopic, skippedByState } from "@/lib/stages/passed-over";
import { code } from "@/lib/stages/phrases";
import { credentialsNote } from "@/lib/wording/kafka-commands";
import { agree, listed, plural } from "@/lib/wording/count";
import { replayScript, type ReplayScript } from "./commands";
import { headerBoundSteps, needsHeaders } from "./header-bound";

const MOST_SUSPECTS_NAMED = 5;

const isBinarySuspect = ({ record }: Entry): boolean => record?.binary === true && record.misfit !== null;

/** `entries` are all that are replayed, since a suspect in another file still explains its batch. */
function mendStep(entries: Entry[], script: Pick<ReplayScript, "placeOf">): PlanStep[] {
  const where = (entry: Entry): string => script.placeOf(entry) ?? `offset ${entry.start}`;
  const suspects = entries.filter(({ record }) => record?.misfit);
  const failed = entries.filter(({ ruling }) => errorBehind(ruling) !== null);
  const batches = groupBy(failed, ({ partition, ruling }) => `${partition} ${batchStartOf(ruling) ?? ""}`);
  const unexplained = [...batches.values()].flatMap((batch) =>
    batch.some(({ record }) => record?.misfit) ? [] : batch.slice(0, 1),
  );
  if (suspects.length + unexplained.length === 0) return [];

  const named = suspects
    .slice(0, MOST_SUSPECTS_NAMED)
    .map((entry) => `On ${where(entry)}: ${entry.record?.misfit?.problem ?? ""}`);
  const more = suspects.length > named.length ? ["The list of suspects has the others."] : [];
  const causes = [...groupBy(unexplained, ({ ruling }) => kindOfCause(errorBehind(ruling) ?? "")).values()].flatMap(
    (same) =>
      same
        .slice(0, 1)
        .map(
          ({ ruling }) =>
            `No record stands out in the ${agree(same.length, "batch", "batches")} from ${listed(same.map(where), 3)}. The error was ${code(errorBehind(ruling) ?? "")}.`,
        ),
  );
  const what = [
    suspects.length > 0 && plural(suspects.length, "record"),
    unexplained.length > 0 && `what made ${plural(unexplained.length, "batch", "batches")} fail`,
  ];
  const inferred = named.length > 0 ? ["Inferred from the columns' types.", ...named, ...more] : [];
  const how = entries.some(({ record }) => record?.binary)
    ? "Binary records cannot be mended in an editor: change the table to take them, or have the producer send them again, corrected."
    : "";
  const detail = [...inferred, ...causes, how, "Keep each id as it is. Left unmended, a batch fails again."]
    .filter(Boolean)
    .join(" ");
  return [{ kind: "mend", title: `Mend ${listed(what.filter((part) => part !== false))}`, detail, command: null }];
}

function replaySteps({ scope, facts }: Case, entries: Entry[], deleted: boolean): PlanStep[] {
  if (entries.length === 0) return [];
  const place = {
    brokers: scope.brokers,
    clientFile: scope.clientFile,
    topic: facts.target.topic ?? "",
    dlq: facts.target.dlq,
  };
  const prefix = deleted ? "undelete" : "replay";
  // Nobody can take a binary record out of a file by hand, so one that would spoil its batch again gets a file apart.
  const apart = entries.every(isBinarySuspect) ? [] : entries.filter(isBinarySuspect);
  const together = apart.length > 0 ? entries.filter((entry) => !isBinarySuspect(entry)) : entries;
  const script = replayScript(together, place, prefix);
  const suspects = replayScript(apart, place, `${prefix}-suspects`);
  const omitted = script.omitted + suspects.omitted;
  const count = plural(entries.length - omitted, deleted ? "deleted record" : "record");
  const layout = script.oneRecordPerLine
    ? "A line has a key, a tab and a value."
    : entries.some(({ record }) => record?.binary)
      ? "The records are binary and are copied byte for byte, with marks between them. Do not save the files from an editor."
      : "Marks stand between keys and values, since some are not one line of text.";
  const rest =
    omitted > 0 ? ` Another ${plural(omitted, "record")} did not fit: run again afterwards for their commands.` : "";
  const mend = mendStep(entries, { placeOf: (entry) => script.placeOf(entry) ?? suspects.placeOf(entry) });
  const sendSuspects: PlanStep = {
    kind: "replay",
    title: `Send the ${plural(apart.length, "suspect")}, only if the table now takes ${agree(apart.length, "it", "them")}`,
    detail: "Leave this out if the producer sends them again. Sent as they are, they would spoil another batch.",
    command: suspects.send,
  };
  return [
    {
      kind: "save",
      title: `Save the ${count}`,
      detail: `This only reads, with kcat 1.7 or later, into a file for each partition. ${layout}${rest}${credentialsNote(place, "kcat", "read the topic")}`,
      command: [script.save, suspects.save].filter(Boolean).join("\n"),
    },
    ...mend,
    {
      kind: "replay",
      title: deleted ? "Send them again, only if the deletion was a mistake" : "Send them to the topic again",
      detail: `Each file goes back to its own partition and is then renamed, so that it cannot be sent twice.${credentialsNote(place, "kcat", "write to the topic")}`,
      command: script.send,
    },
    ...(apart.length > 0 ? [sendSuspects] : []),
  ];
}

/** The command that asks this run's question again, and a sentence to append where it needs one. */
export function verifyCommand({ scope, facts }: Case): { command: string; note: string } {
  const window = ["--from", new Date(scope.fromMs).toISOString(), "--to", new Date(scope.toMs).toISOString()];
  const count = scope.upstream === "count" ? valueOf(facts.upstreamCount) : null;
  // Run without its ids, the check would skip upstream, and pass with records still unsent.
  const sameIds = scope.upstream === "ids" && facts.upstreamCount.evidence.length === 0;
  const claim = sameIds
    ? ["--ids", "ids.csv"]
    : count === null || facts.upstreamCount.evidence.length > 0
      ? []
      : ["--count", count];
  return {
    command: shellCommand("rowtrace", "investigate", "--pipeline", scope.pipeline, ...window, ...claim),
    note: sameIds ? " `ids.csv` is the list that this run was given. `rowtrace journeys RUN --csv` writes it out." : "",
  };
}

/** `replayable` are still in Kafka, and `gone` is how many others have to come from upstream. */
export function stepsOf(investigated: Case, stages: Stage[], replayable: Entry[], gone: number): PlanStep[] {
  const { scope, facts } = investigated;
  if (replayable.length + gone === 0) return [];
  const steps: PlanStep[] = [];
  const settings = valueOf(facts.connectorSettings);
  const inClickHouse = [
    "insert.rows-skipped",
    "insert.view-failed",
    "insert.no-part",
    "insert.flush-failed",
    "partition.part-lost",
    "partition.ids-folded",
    "insert.old-token",
    "consumer.dropped",
  ];
  const cause = stages.flatMap((stage) => stage.findings).find(({ rule }) => inClickHouse.includes(rule));
  const state = skippedByState(investigated, passedOver(investigated));
  if (cause?.nextStep)
    steps.push({
      kind: "stop-loss",
      title: "Remove the cause",
      detail: `${cause.summary}. ${cause.nextStep}`,
      command: null,
    });
  else if (state) {
    const detail = `${state.why} ${state.fix}`;
    steps.push({ kind: "stop-loss", title: "Mend the connector's stored state", detail, command: null });
  } else if (valueOf(facts.table)?.exists === false) {
    steps.push({
      kind: "stop-loss",
      title: "Create the table",
      detail: "Until it exists, a replay is lost the same way.",
      command: null,
    });
  } else if (
    settings?.toleratesErrors &&
    settings.dlq === null &&
    replayable.some(({ ruling }) => ruling.fate !== "removed")
  ) {
    const detail = `${setDeadLetterTopic(facts)} The next batch that fails is then kept.`;
    steps.push({ kind: "stop-loss", title: "Give the connector a dead-letter topic", detail, command: null });
  }

  const copyable = replayable.filter((entry) => !needsHeaders(entry));
  steps.push(
    ...replaySteps(
      investigated,
      copyable.filter(({ ruling }) => ruling.fate !== "removed"),
      false,
    ),
  );
  steps.push(
    ...replaySteps(
      investigated,
      copyable.filter(({ ruling }) => ruling.fate === "removed"),
      true,
    ),
  );
  steps.push(...headerBoundSteps(replayable));
  if (gone > 0) {
    const detail = "Kafka does not have them. The plan's ranges and ids say which, as far as that is known.";
    steps.push({ kind: "resend", title: `Send ${plural(gone, "record")} again from upstream`, detail, command: null });
  }
  const { command, note } = verifyCommand(investigated);
  const resent =
    (investigated.accounting?.neverProduced ?? 0) > 0
      ? " Records that upstream sends again arrive after the window, so for those move `--to` to now."
      : "";
  const outlook = scope.identity
    ? "Once the consumer has written the replay, the run should show nothing missing and no duplicates."
    : "Give the pipeline an `identity` first. Without one the run cannot see a replay, and goes on calling these records missing.";
  steps.push({
    kind: "verify",
    title: "Check the same window again",
    detail: `${outlook}${note}${resent}`,
    command,
  });
  return steps;
}
