import type { Briefing } from "@/lib/model/briefing";
import { distinct } from "@/lib/model/grouping";
import type { Run } from "@/lib/model/run";
import type { Finding, StageId } from "@/lib/model/stage";
import { ADAPTER_LOG_CAUSES } from "./plain-adapter-log";
import { BROKERS_CAUSES } from "./plain-brokers";
import { INDEX_CAUSES } from "./plain-index";
import { MIRROR_CAUSES, MIRROR_RISKS } from "./plain-mirror";

// A finding's own text quotes errors, ids and values. A briefing takes only its rule's id, and says one of these.

const DROPPED = "The loader skipped some records and carried on.";
const SET_ASIDE = "The loader could not store some records, and set them aside.";
const REFUSED = "The database refused some batches.";

export const PLAIN_CAUSES: Record<string, string> = {
  "upstream.short": "Some records never left the system that sends them.",
  "kafka.leaderless": "Part of the message queue is out of service.",
  "kafka.under-replicated": "The message queue has too few working copies to accept new records safely.",
  "connector.dropped": DROPPED,
  "consumer.dropped": DROPPED,
  "consumer.repeated": "The loader stored some records a second time.",
  "connector.dead-lettered": SET_ASIDE,
  "consumer.dead-lettered": SET_ASIDE,
  "connector.task-failed": "The loader stopped at an error.",
  "connector.not-running": "The loader is not running.",
  "offsets.stalled": "Records are waiting, and the loader is not moving.",
  "offsets.lagging": "The loader is working, but has fallen behind.",
  "offsets.overtaken": "The message queue deleted records before the loader had read them.",
  "offsets.past-end": "The message queue now holds less than the loader has already read.",
  "insert.failed": REFUSED,
  "insert.failed-unplaced": REFUSED,
  "insert.refused": "The database keeps refusing a batch, and the rest wait behind it.",
  "insert.never-sent": "Some records were never sent to the database.",
  "insert.rows-skipped": "The database skipped badly formed records and reported success.",
  "insert.short-batch": "Some batches were only partly stored.",
  "insert.view-failed": "A step inside the database failed, and the failure was ignored.",
  "insert.flush-failed": "The database accepted some batches, and then failed to store them.",
  "partition.part-lost": "The database stored some records and then lost the files that held them.",
  "insert.no-part": "The database accepted some batches but did not store them.",
  "insert.old-token": "The database mistook new batches for repeats, and discarded them.",
  "insert.rewritten": "Some batches were stored more than once.",
  "insert.queued": "Records are queued between the database's servers.",
  "partition.misplaced": "Some records are stored under the wrong day or time.",
  "partition.removed": "Records were stored, and later deleted from the database.",
  "partition.ids-folded": "The database took different records for one, and kept only one of them.",
  "partition.duplicates": "Some records are stored more than once.",
  ...BROKERS_CAUSES,
  ...MIRROR_CAUSES,
  ...INDEX_CAUSES,
  ...ADAPTER_LOG_CAUSES,
};

/** These are only warnings, but explain a delay or a duplicate. */
const CAUSING_WARNINGS = ["offsets.lagging", "insert.queued", "insert.rewritten"];

const CONSUMER = { fault: "The loader has a fault.", question: "Whether the loader is working properly." };

const PLAIN_STAGES: Record<StageId, { fault: string; question: string }> = {
  upstream: { fault: "The sending system has a fault.", question: "Whether the sender's own count agrees." },
  kafka: { fault: "The message queue has a fault.", question: "Part of what the message queue holds." },
  mirror: {
    fault: "Copying between the two sites has a fault.",
    question: "Part of the copying between the two sites.",
  },
  index: { fault: "The search index is not up to date.", question: "Whether each record is in the search index." },
  connector: CONSUMER,
  consumer: CONSUMER,
  offsets: { fault: "The loader is not keeping up.", question: "How far the loader has got." },
  insert: { fault: "Storing the records failed.", question: "The database's own account of what it stored." },
  partition: { fault: "Stored records are wrong.", question: "Whether each record is still in its right place." },
};

/** Warnings that limit what the counts are worth. */
export const PLAIN_CAVEATS: Record<string, string> = {
  "kafka.before-retention": "This period itself: the message queue no longer keeps records that old.",
  "kafka.window-deleted": "The oldest records, which the message queue may already have deleted.",
  "partition.ids-folded": "Whether the database was meant to merge some different records into one.",
};

/** Warnings that it can happen again. */
export const PLAIN_RISKS: Record<string, string> = {
  "connector.no-dead-letter-topic": "The loader will skip the next batch that fails, too.",
  ...MIRROR_RISKS,
  "consumer.not-running": "The loader is not running.",
  "kafka.under-replicated": "The message queue has fewer working copies than it should.",
  "kafka.disk-failed": "A disk of the message queue has failed.",
  "kafka.went-quiet": "Part of the usual traffic has stopped arriving.",
};

const sentenceFor = <T>(table: Record<string, T>, rule: string): T | undefined =>
  Object.hasOwn(table, rule) ? table[rule] : undefined;

export const hasFinding = ({ stages }: Run, rule: string): boolean =>
  stages.some(({ findings }) => findings.some((finding) => finding.rule === rule));

const isCause = ({ effect, rule }: Finding): boolean =>
  effect === "failing" || (effect === "warning" && CAUSING_WARNINGS.includes(rule));

/** A fault that was seen only at the time of the run does not show why records went missing before it. */
function certaintyOf({ certainty, when }: Finding, { outcome }: Run): "confirmed" | "suspected" {
  return certainty === "proven" && (when === "window" || outcome !== "rows-missing") ? "confirmed" : "suspected";
}

/** The confirmed ones first, each kind in the order of the chain. */
export function causesOf(...runs: Run[]): Briefing["causes"] {
  const causes = runs
    .flatMap((run) => run.stages.map((stage) => ({ ...stage, run })))
    .flatMap(({ id, findings, run }) =>
      findings.filter(isCause).map((finding) => ({
        certainty: certaintyOf(finding, run),
        text: sentenceFor(PLAIN_CAUSES, finding.rule) ?? PLAIN_STAGES[id].fault,
      })),
    )
    .sort((a, b) => Number(a.certainty === "suspected") - Number(b.certainty === "suspected"));
  return causes.filter(({ text }, index) => causes.findIndex((cause) => cause.text === text) === index);
}

export function risksIn({ stages }: Run): string[] {
  const warnings = stages.flatMap(({ findings }) => findings.filter(({ effect }) => effect === "warning"));
  return distinct(warnings.flatMap(({ rule }) => sentenceFor(PLAIN_RISKS, rule) ?? []));
}

export function uncheckedIn({ stages, coverage }: Run): string[] {
  // A stage that is failing can have blind spots too.
  const blind = stages.filter(
    ({ status, findings }) => status === "skipped" || findings.some(({ effect }) => effect === "unknown"),
  );
  const warnings = stages.flatMap(({ findings }) => findings.filter(({ effect }) => effect === "warning"));
  return distinct([
    ...blind.map(({ id }) => PLAIN_STAGES[id].question),
    ...warnings.flatMap(({ rule }) => sentenceFor(PLAIN_CAVEATS, rule) ?? []),
    ...(coverage.sampled ? ["Each record singly: most were confirmed from the database's own account."] : []),
  ]);
}
