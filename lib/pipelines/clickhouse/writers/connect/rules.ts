import type { Case } from "@/lib/core/case";
import { waitingIn } from "@/lib/core/delay";
import { BAD_RECORD, RETRIED_ERRORS, SINK_NOT_CONNECTED, STATE_CONFLICT } from "@/lib/core/error-kinds";
import { code, countOf, partitionsPhrase, subject } from "@/lib/core/phrases";
import { recordsIn } from "@/lib/core/segments";
import { couldNotRead, type Rule } from "@/lib/core/stage";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { forRecords } from "@/lib/pipelines/clickhouse/for-records";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import { keepsLetters } from "../../dead-letters/guessed-topic";
import { deadLetterRules } from "../../dead-letters/rules";
import {
  consumerMayDrop,
  describeLoss,
  dropsFailedBatches,
  MEND_AND_REPLAY,
  passedOver,
  setDeadLetterTopic,
  skippedByState,
  unconfirmed,
} from "../passed-over";
import type { Writer } from "../writer";

const unreadable: Rule = {
  id: "connector.unreadable",
  meaning:
    "Connect did not give the status or the config. It cannot see the dead-letter topic or the filters, so what the table lacks is unknown unless `consumer.dlq` is set. The group is taken to be `connect-NAME`.",
  explains: "unread",
  check: ({ facts }) => {
    if (!facts.connectorStatus.ok) return couldNotRead("The connector's status", facts.connectorStatus, "now");
    if (facts.connectorSettings.ok) return null;
    return {
      ...couldNotRead("The config", facts.connectorSettings, "now"),
      summary: "The connector's config for this topic is not known",
    };
  },
};

/** A task that fails leaves its group, so its partitions are those that no live member holds. */
function strandedPartitions(investigated: Case): number[] {
  const { facts } = investigated;
  const held = new Set(valueOf(facts.group)?.members.flatMap((member) => member.partitions));
  const all = facts.group.ok ? (valueOf(facts.layout)?.partitions ?? []) : [];
  const stranded = all.map(({ partition }) => partition).filter((partition) => !held.has(partition));
  return stranded.length > 0 ? stranded : waitingIn(investigated).map(({ partition }) => partition);
}

function adviceFor(cause: string): string {
  if (STATE_CONFLICT.test(cause)) {
    return "A restart will not help: with `exactlyOnce`, the offsets that the task is reading disagree with the state that it stored. Move the group's offsets past what is already written. Do not replay those records.";
  }
  if (SINK_NOT_CONNECTED.test(cause)) {
    return "The sink says this for a wrong address, a wrong password and a database with no tables. The worker's log has the reason. Mend it, then restart the task.";
  }
  return BAD_RECORD.test(cause)
    ? "A restart will not help: the task would read the same record and fail again. Make the table accept it, or set `errors.tolerance=all` together with a dead-letter topic, and then restart the task."
    : "Remove the cause, then restart the task. If the cause is in a record, a restart alone will not help.";
}

const taskFailed: Rule = {
  id: "connector.task-failed",
  meaning:
    "The connector or a task is FAILED now, with this root cause. It cannot say when it failed. Its partitions are those that no live member holds.",
  explains: "delay",
  cause: "The loader stopped at an error.",
  check: (investigated) => {
    const { facts } = investigated;
    const status = valueOf(facts.connectorStatus);
    const failed = status?.tasks.filter((task) => task.state === "FAILED") ?? [];
    if (!status || (failed.length === 0 && status.state !== "FAILED")) return null;
    const cause = [...failed, status].find((part) => part.rootCause !== null)?.rootCause ?? "no trace was given";
    const stranded = strandedPartitions(investigated);
    const waiting = waitingIn(investigated);
    const who =
      failed.length === 0
        ? "The connector"
        : `${agree(failed.length, "Task", "Tasks")} ${listed(failed.map(({ id }) => id))}`;
    return {
      effect: "failing",
      when: "now",
      label: failed.length === 0 ? "Connector failed" : `${plural(failed.length, "task")} failed`,
      summary: `${who} ${agree(Math.max(1, failed.length), "is", "are")} FAILED`,
      detail: [
        `The root cause: ${code(cause)}.`,
        stranded.length > 0 ? `It holds ${partitionsPhrase(stranded)}, where nothing moves until it runs again.` : "",
        waiting.length > 0
          ? `${subject(waiting, "of the window is", "of the window are")} waiting safely in Kafka.`
          : "",
      ]
        .filter(Boolean)
        .join(" "),
      nextStep: adviceFor(cause),
      evidence: evidenceOf(facts.connectorStatus, facts.group, facts.connectorSettings),
    };
  },
};

const notRunning: Rule = {
  id: "connector.not-running",
  meaning: "The connector is paused, stopped, unassigned or has no tasks.",
  explains: "delay",
  cause: "The loader is not running.",
  check: ({ facts }) => {
    const status = valueOf(facts.connectorStatus);
    if (!status || status.state === "FAILED") return null;
    const other = [status, ...status.tasks].find(({ state }) => state !== "RUNNING" && state !== "FAILED")?.state;
    if (other === undefined && status.tasks.length > 0) return null;
    const halted = other === undefined || ["PAUSED", "STOPPED", "DELETED"].includes(other);
    const cause = [status, ...status.tasks].find(({ state }) => state === other)?.rootCause;
    return {
      effect: halted ? "failing" : "warning",
      when: "now",
      label: other ? `State ${other}` : "No tasks",
      summary: other ? `The connector or one of its tasks is ${other}` : "The connector has no tasks",
      detail: `${cause ? `It says: ${code(cause)}. ` : ""}Records wait in Kafka while it is not running, for as long as the topic keeps them.`,
      nextStep: halted
        ? other === "DELETED"
          ? "Create the connector again, starting from the offsets that this one had reached."
          : "Resume the connector."
        : "Run again in a minute. If the state is the same, look at the workers' logs.",
      evidence: facts.connectorStatus.evidence,
    };
  },
};

function dropPath({ facts }: Case): { why: string; fix: string } {
  const settings = valueOf(facts.connectorSettings);
  if (settings?.skipsMissingTable && valueOf(facts.table)?.exists === false) {
    return {
      why: "The table does not exist, and `suppressTableExistenceException` makes the connector drop such batches.",
      fix: "Create the table and turn that setting off.",
    };
  }
  if (dropsFailedBatches(facts)) {
    return {
      why: "Its config now has `errors.tolerance=all` and no dead-letter topic, which drops a failed batch whole, good records too.",
      fix: `${setDeadLetterTopic(facts)} That stops further losses.`,
    };
  }
  const skips = [
    settings?.skipsMissingTable && "`suppressTableExistenceException`",
    settings?.skipsStateMismatch && "`tolerateStateMismatch`",
  ].filter((name) => typeof name === "string");
  return skips.length > 0
    ? { why: `Its config now has ${listed(skips)} on, which skips batches without a trace.`, fix: "Turn that off." }
    : { why: "They are not in the dead-letter topic either, so it was set up later or has expired them.", fix: "" };
}

const dropped: Rule = {
  id: "connector.dropped",
  meaning:
    "The group committed past records that have no row and no dead letter. It cannot see the config as it was, or a dead-letter topic that nobody named.",
  cause: "The loader skipped some records and carried on.",
  check: forRecords(passedOver, (lost, investigated) => {
    if (!consumerMayDrop(investigated)) return null;
    const { facts } = investigated;
    const { detail, evidence } = describeLoss(investigated, lost);
    const { why, fix } = dropPath(investigated);
    const state = skippedByState(investigated, lost);
    const retriable = lost.some(({ attempt }) => RETRIED_ERRORS.has(attempt?.errorCode ?? 0));
    const afterRetry =
      retriable && valueOf(facts.connectorSettings)?.exactlyOnce
        ? " The sink retries that error, so the drop most likely came later: with `exactlyOnce`, a batch that comes back smaller is refused as State CONTAINS."
        : "";
    return {
      effect: "failing",
      label: `Dropped ${countOf(lost)}`,
      summary: `The connector dropped ${countOf(lost)} and carried on`,
      detail: `${detail}${afterRetry} ${why} ${state?.why ?? ""}`.trim(),
      nextStep: [fix, state?.fix, MEND_AND_REPLAY].filter(Boolean).join(" "),
      evidence: [...evidenceOf(facts.connectorSettings, facts.connectorStatus), ...evidence],
    };
  }),
};

const dropsSilently: Rule = {
  id: "connector.no-dead-letter-topic",
  meaning: "The connector now has `errors.tolerance=all` and nowhere to put a failed batch.",
  risk: "The loader will skip the next batch that fails, too.",
  check: (investigated) => {
    const { facts } = investigated;
    if (!dropsFailedBatches(facts) || passedOver(investigated).length > 0) return null;
    return {
      effect: "warning",
      when: "now",
      label: "Would drop failed batches",
      summary: "A batch that fails would be dropped without a trace",
      detail:
        "The connector has `errors.tolerance=all` and no dead-letter topic. Its tasks would stay RUNNING and show no lag.",
      nextStep: setDeadLetterTopic(facts),
      evidence: facts.connectorSettings.evidence,
    };
  },
};

const filtered: Rule = {
  id: "connector.filtered",
  meaning:
    "Records match one of Connect's own Filter transforms as it is set now. It cannot know that the filter was the same during the window.",
  check: forRecords("filtered", (segments, investigated) => ({
    effect: "info",
    certainty: "inferred",
    label: `${formatCount(recordsIn(segments))} filtered`,
    summary: `${subject(segments, "matches", "match")} ${investigated.scope.skips ? "the pipeline's `skips`, or a" : "the connector's"} Filter transform`,
    detail: "They are meant to make no row. This goes by the config as it is now.",
    nextStep: null,
    evidence: investigated.facts.connectorSettings.evidence,
  })),
};

export const connectorStage: Writer["stage"] = {
  id: "connector",
  rules: [
    unreadable,
    taskFailed,
    notRunning,
    dropped,
    ...deadLetterRules("connector"),
    unconfirmed("connector"),
    dropsSilently,
    filtered,
  ],
  readings: ({ facts }) => [facts.connectorStatus, facts.connectorSettings, facts.deadLetters],
  describe: ({ facts }) => {
    const tasks = valueOf(facts.connectorStatus)?.tasks ?? [];
    const settings = valueOf(facts.connectorSettings);
    const kept =
      settings && keepsLetters(settings, facts.deadLetters)
        ? "Failed batches are dead-lettered"
        : "Tolerance all, dead-letter topic not confirmed";
    const tolerant = settings?.dlq ? kept : "Tolerance all, no dead-letter topic";
    return {
      headline: `${tasks.filter((task) => task.state === "RUNNING").length} of ${plural(tasks.length, "task")} running`,
      note: !settings ? "" : settings.toleratesErrors ? tolerant : "Stops at a failed batch",
    };
  },
};
