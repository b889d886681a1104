import { code, offsetsPhrase, replayPhrase, subject } from "@/lib/core/phrases";
import type { Rule } from "@/lib/core/stage";
import { distinct } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { agree, listed, plural } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";

// A replica of a busy table is always a second or so behind.
const LEAST_DELAY_MS = 5000;

const partLost: Rule = {
  id: "partition.part-lost",
  meaning:
    "No node has the rows, and the table has since lost a part, on every replica or as a broken one at a restart. It cannot look into the part. Without `identity`, every earlier record of the window is unknown.",
  mendFirst: true,
  cause: "The database stored some records and then lost the files that held them.",
  check: (investigated) => {
    const { segments, facts } = investigated;
    const gone = segments.filter(({ removal, bucket }) => removal?.kind === "lost-part" && bucket !== "unknown");
    if (gone.length === 0) return null;
    const parts = listed(distinct(gone.map(({ removal }) => removal?.what ?? "")), 3);
    return {
      effect: "failing",
      certainty: "inferred",
      label: "A part was lost",
      summary: `${subject(gone, "is", "are")} gone with a part that ClickHouse lost`,
      detail: `No node has the rows of ${offsetsPhrase(gone)}. The likely cause is ${parts}. ${replayPhrase(investigated, gone)}`,
      nextStep:
        "If a sound copy of the part is left, on a dead replica's disk or in a backup, attach it. Otherwise replay these records under new offsets. `insert_quorum` guards against the loss of one replica.",
      evidence: evidenceOf(facts.removals, facts.replicas, facts.rows),
    };
  },
};

const replicaBehind: Rule = {
  id: "partition.replica-behind",
  meaning:
    "A replica is read-only, or 5 s or more behind, so a query that reaches it can miss rows that others have. It cannot say which rows it lacks. A row is present when any replica has it.",
  check: ({ facts, scope }) => {
    const nowMs = Math.max(0, ...(valueOf(facts.nodes)?.answered ?? []).map((node) => node.nowMs));
    const behind = (valueOf(facts.replicas) ?? []).filter(
      ({ readOnly, delayMs = 0 }) =>
        readOnly === true || (delayMs >= LEAST_DELAY_MS && nowMs - delayMs < scope.toMs + scope.limits.stalledAfterMs),
    );
    if (behind.length === 0) return null;
    const states = behind.map(({ node, readOnly, delayMs = 0, partsToFetch = 0 }) =>
      readOnly
        ? `${node} is read-only`
        : `${node} is ${formatDuration(delayMs)} behind, with ${plural(partsToFetch, "part")} to fetch`,
    );
    return {
      effect: "warning",
      label: `${plural(behind.length, "replica")} behind`,
      summary: `${plural(behind.length, "replica")} ${agree(behind.length, "is", "are")} behind, so a query there can miss rows`,
      detail: `${listed(states, 5)}. A row counts as present when any replica has it.`,
      nextStep:
        "Do not replay rows that another replica has. system.replication_queue on that node says what holds it up.",
      evidence: facts.replicas.evidence,
    };
  },
};

const replicasDiffer: Rule = {
  id: "partition.replicas-differ",
  meaning:
    "Some replicas have rows for these ids that others lack, and rows were removed since, a replica has a drop queued, or the tables do not replicate. It cannot say whether the rows are still to be fetched or still to be removed, so their records are unknown.",
  check: ({ facts }) => {
    const ids = [...(valueOf(facts.rows)?.disputed ?? [])];
    if (ids.length === 0) return null;
    const [cause, queue] = valueOf(facts.table)?.unreplicatedCopies
      ? [
          "The Distributed table writes to each replica on its own, and no replica fetches what it lacks",
          "distribution",
        ]
      : ["A replica that has yet to carry out a drop or a delete still shows its rows", "replication"];
    return {
      effect: "warning",
      label: "Replicas differ",
      summary: `The replicas do not hold the same rows for ${plural(ids.length, "id")}`,
      detail: `${cause}, so the look-up decides nothing for ${listed(ids.map(code), 5)}.`,
      nextStep: `Replay and delete nothing yet. See system.${queue}_queue on each replica, and run again when they have caught up.`,
      evidence: evidenceOf(facts.rows, facts.replicas, facts.removals),
    };
  },
};

export const replicaRules: Rule[] = [partLost, replicaBehind, replicasDiffer];
