import type { Case } from "@/lib/core/case";
import { bucketOf, type Entry } from "@/lib/core/classification";
import { isDelayed } from "@/lib/core/delay";
import { lostRecords, MOST_PLAN_RECORDS, planRanges, unsentRecords } from "@/lib/core/presentation";
import { verifyCommand } from "@/lib/kafka/replay/commands";
import { missingIn } from "@/lib/model/accounting";
import { distinct } from "@/lib/model/grouping";
import { evidenceOf } from "@/lib/model/observed";
import type { Plan, PlanStep, PlanWarning } from "@/lib/model/plan";
import type { Stage } from "@/lib/model/stage";
import { agree, plural } from "@/lib/wording/count";
import { shellCommand } from "@/lib/wording/shell";
import { destinationOf, idsOf, isRow, lostAfter, lostIn, orphansIn } from "./classify/window";

const MOST_DELETIONS = 1000;
const RUN_LATER = "Run again on a window that ends now.";

const NO_REPLAY: PlanWarning = {
  kind: "other",
  summary: "Do not replay the messages, or rewind the group",
  detail:
    "They hold the rows as they were then. Sent again, they overwrite newer documents and bring deleted ones back. The ETL reads the rows as they are now.",
};

function ongoingOf(investigated: Case, lost: Entry[]): Omit<Plan["ongoing"], "evidence"> {
  const { entries, facts, accounting } = investigated;
  if (isDelayed(investigated)) return { answer: "yes", detail: "Rows are still held up on the way to the index." };
  const later = lostAfter(investigated).length;
  if (later > 0) {
    return {
      answer: "yes",
      detail: `At least ${plural(later, "more row")} went missing after the window. ${RUN_LATER}`,
    };
  }
  const followed = facts.bounds.ok && facts.bounds.value.partitions.some((own) => own.highWatermark > own.windowEnd);
  if (followed || lost.length === 0 || accounting?.unknown) {
    return { answer: "unknown", detail: `Only the window was checked for this. ${RUN_LATER}` };
  }
  // A broken adapter still applies the first row of each batch, so a few later rows prove nothing.
  const lastLossMs = lost.reduce((last, { record }) => Math.max(last, record?.timestampMs ?? 0), 0);
  const since = entries.filter(
    ({ record, decision }) => (record?.timestampMs ?? 0) > lastLossMs && bucketOf(decision) === "present",
  );
  return since.length > lost.length
    ? { answer: "no", detail: `Nothing has gone missing since, over ${plural(since.length, "later row")}.` }
    : {
        answer: "unknown",
        detail: "Too few rows have come since the last loss to show that the adapter is well again.",
      };
}

function repairSteps(investigated: Case, stages: Stage[]): PlanStep[] {
  const conflicts = stages.flatMap(({ findings }) => findings).filter(({ rule }) => rule === "index.mapping-conflict");
  const known = conflicts.map(({ summary, nextStep }) => `${summary}. ${nextStep ?? ""}`).join(" ");
  const { name = "", adapter = null } = investigated.scope.index ?? {};
  const path = `/etl/es7/${encodeURIComponent(name)}.yml`;
  return [
    {
      kind: "mend",
      title: conflicts.length > 0 ? "Mend the mapping" : "Find what made the adapter fail",
      detail:
        known ||
        "Look for `ES sync commit error` in the adapter's log, and mend the mapping of the field that it names. The adapter also drops, with no log, rows that match none of its mapping files.",
      command: null,
    },
    {
      kind: "stop-loss",
      title: "Restart the adapter",
      detail: `It keeps a failed bulk request in memory and sends it again with every later row, even once the mapping is right. Set \`retries: -1\`, or \`terminateOnException: true\` from 1.1.6, so that it does not commit a batch that failed.`,
      command: null,
    },
    {
      kind: "resend",
      title: "Load the rows again with the adapter's ETL",
      detail: `This writes to the index, from the database as it is now. It takes the whole table, unless you add \`-d params=…\` for the mapping's \`etlCondition\`. Put the adapter's name in place of \`es7\` and the mapping file's in place of \`${name}.yml\` if they differ${adapter ? "" : `, and set \`ADAPTER_URL\` to the REST address of the adapter that serves \`${destinationOf(investigated)}\``}.`,
      command: adapter
        ? shellCommand("curl", "-sS", "-X", "POST", adapter.url + path)
        : `curl -sS -X POST "$ADAPTER_URL"${shellCommand(path)}`,
    },
  ];
}

function deletionStep(investigated: Case, lost: Entry[]): PlanStep[] {
  const { scope } = investigated;
  const deleted = idsOf(lost.filter(({ record }) => isRow(record) && record.change.kind === "delete"));
  const ids = distinct([...deleted, ...orphansIn(investigated)]);
  if (ids.length === 0) return [];
  const lines = ids.slice(0, MOST_DELETIONS).map((_id) => JSON.stringify({ delete: { _id } }));
  const path = `/${encodeURIComponent(scope.index?.name ?? "")}/_bulk`;
  const rest =
    ids.length > MOST_DELETIONS ? ` This takes the first ${plural(MOST_DELETIONS, "id")}: run again for the rest.` : "";
  return [
    {
      kind: "mend",
      title: `Delete the ${plural(ids.length, "document")} whose ${agree(ids.length, "row is", "rows are")} gone`,
      detail: `The ETL never deletes. Do this before it, so that it brings back any row that was inserted again. Set \`INDEX_URL\` to the cluster's address, and sign in as a user who may write.${rest}`,
      command: `${shellCommand("printf", String.raw`%s\n`, ...lines)} |\n  curl -sS "$INDEX_URL"${shellCommand(path, "-H", "Content-Type: application/x-ndjson", "--data-binary", "@-")}`,
    },
  ];
}

function stepsOf(investigated: Case, stages: Stage[], lost: Entry[]): PlanStep[] {
  const repairs = repairSteps(investigated, stages);
  const steps = lost.length > 0 ? repairs.toSpliced(-1, 0, ...deletionStep(investigated, lost)) : [];
  const unsent = missingIn(investigated.accounting) - lost.length;
  if (unsent > 0) {
    const detail =
      "Check canal's position and its table filter, and any mirror on the way. Then run the adapter's ETL.";
    steps.push({
      kind: "resend",
      title: `Load the ${plural(unsent, "row")} that never reached the topic`,
      detail,
      command: null,
    });
  }
  const { command, note } = verifyCommand(investigated);
  const detail = `Once the documents are right, the run shows nothing lost.${note}`;
  return [...steps, { kind: "verify", title: "Check the same window again", detail, command }];
}

/** The rows come from the database again, never from Kafka. Null where none is missing. */
export function indexPlanOf(investigated: Case, stages: Stage[]): Plan | null {
  const { facts, accounting, offsetRanges } = investigated;
  const lost = lostIn(investigated);
  const missing = missingIn(accounting);
  if (missing === 0) return null;
  const records = [...lostRecords(lost, "database"), ...unsentRecords(facts)].slice(0, MOST_PLAN_RECORDS);
  return {
    ongoing: { ...ongoingOf(investigated, lost), evidence: evidenceOf(facts.documents, facts.commits) },
    ranges: planRanges(offsetRanges, facts, { topic: facts.target.topic ?? "" }),
    records,
    recordsComplete: records.length === missing,
    suspects: [],
    steps: stepsOf(investigated, stages, lost),
    warnings: lost.length > 0 ? [NO_REPLAY] : [],
  };
}
