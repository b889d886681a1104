import { bucketOf, sentenceOf, type Decision } from "@/lib/core/classification";
import { ZERO } from "@/lib/core/decimal";
import { code } from "@/lib/core/phrases";
import type { Facts } from "@/lib/model/facts";
import type { TopicRecord } from "@/lib/model/facts/records";
import { dotted } from "@/lib/model/facts/table";
import { valueOf } from "@/lib/model/observed";
import type { CauseKind } from "@/lib/model/reconciliation";
import type { Scope } from "@/lib/model/scope";
import type { Share } from "../client/figures";
import { keepingOf } from "../route/discover";
import type { Figure } from "./figure";
import type { Leg } from "./lineage";
import type { RecordShare } from "./shares";

interface Why {
  kind: CauseKind;
  detail: string;
}

/** How many times a table has a record's rows, and why if that is not once. */
interface Held {
  times: number;
  why: Why | null;
}

export interface Judged {
  record: TopicRecord;
  decision: Decision;
  /** A later record of the window has its id, and reached the table. */
  isOutdated: boolean;
  /** Another record stands for the same event: this one was sent twice, or was mended and replayed. */
  isCopy: boolean;
  /** It has such a copy, or is one. */
  isResent: boolean;
}

const WRITER_CAUSES = {
  lost: "lost",
  deadLettered: "dead-lettered",
  pending: "pending",
  byDesign: "left-out",
} as const;
const gone = (kind: CauseKind, detail: string): Held => ({ times: 0, why: { kind, detail } });
const twice = (times: number): Held => ({
  times,
  why: { kind: "duplicated", detail: "The table has their rows more than once." },
});

/** What such a join does to a record depends on another table, and may not be meant. */
const isTableJoin = (clause: string): boolean => /^([A-Z]+ )*JOIN /.test(clause) && !/^(LEFT )?ARRAY /.test(clause);

function afterWriter({ decision, isCopy }: Judged): Held {
  const bucket = bucketOf(decision);
  // The row that was found is its replay's.
  if (isCopy && decision.reason === "restored") return gone("replaced", sentenceOf(decision));
  const isWriters = !decision.hop && !["buffered", "collapsed", "view-dropped"].includes(decision.reason);
  if (isWriters && Object.hasOwn(WRITER_CAUSES, bucket))
    return gone(WRITER_CAUSES[bucket as keyof typeof WRITER_CAUSES], sentenceOf(decision));
  return decision.rewritten && decision.duplicates ? twice(1 + decision.duplicates) : { times: 1, why: null };
}

/** By the run's own word on the record. What a table loses on its own, the tables after it keep. */
function heldAlong(legs: Leg[], judged: Judged, facts: Facts, { fromMs, toMs }: Scope): Held[] {
  const { record, decision, isOutdated } = judged;
  const [hops, storage] = [valueOf(facts.hops), valueOf(facts.table)?.storage];
  let passedOn = afterWriter(judged);
  return legs.map(({ step: { hop }, table }): Held => {
    if (passedOn.times === 0) return passedOn;
    const [fate, view] = [hops?.fates.get(hop?.id ?? null)?.get(record), code(hop?.name.table ?? "")];
    const isStorage = !!storage && dotted(table) === dotted(storage);
    const isLostHere =
      !!hop &&
      (hops?.traces.get(record)?.lostAt === hop.id || (decision.reason === "hop-lost" && decision.hop === hop.id));
    const row = isStorage && decision.misplacement ? valueOf(facts.rows)?.byId.get(record.id ?? "")?.[0] : null;
    // A copy's row is its own, and no surplus of the record's.
    const ownTimes = judged.isResent
      ? 1
      : fate?.says === "whole" && fate.rows > 0
        ? 1 + fate.surplus / fate.rows
        : isStorage
          ? 1 + (decision.duplicates ?? 0)
          : 1;
    if (fate?.says === "dropped")
      passedOn = gone(
        isTableJoin(fate.clause) ? "joined" : "left-out",
        `${view} leaves them out by ${code(fate.clause)}.`,
      );
    else if (isLostHere)
      passedOn = gone("lost", `${view} should have passed them on, and the table has no rows for them.`);
    else if (decision.reason === "buffered" && hop?.kind === "buffer") passedOn = gone("pending", sentenceOf(decision));
    else if (row && row.eventMs !== null && (row.eventMs < fromMs || row.eventMs >= toMs))
      passedOn = gone("other-time", sentenceOf(decision));
    else if (Number.isInteger(ownTimes) && ownTimes > passedOn.times) passedOn = twice(ownTimes);
    if (passedOn.times === 0) return passedOn;
    if (isStorage && bucketOf(decision) === "removed") return gone("removed", sentenceOf(decision));
    const keepsLatest = keepingOf(table) === "latest";
    if ((keepsLatest && isOutdated) || (isStorage && decision.reason === "collapsed"))
      return gone("replaced", "The table keeps only the last change of each id.");
    return keepsLatest ? { times: 1, why: null } : passedOn;
  });
}

export interface Change extends Why, Share {
  leg: number;
}

const NONE: Share = { count: 0, sum: ZERO };

/** Why the views of some `legs` make another share of a record than it had. */
function whyOther(before: RecordShare, after: RecordShare, legs: Leg[], isBucketed: boolean): Why {
  if (before && after && before.isInPeriod !== after.isInPeriod) {
    if (isBucketed)
      return {
        kind: "bucketed",
        detail: "The table's times are rounded, and the period cuts through them. Ask for a period that does not.",
      };
    const detail = `Their own time is ${after.isInPeriod ? "outside" : "in"} the period, and the table has them ${after.isInPeriod ? "in" : "outside"} it. Compare its time zone with the pipeline's \`timezone\`.`;
    return { kind: "other-time", detail };
  }
  const selects = legs.flatMap((leg) => leg.selects);
  const joins = selects.flatMap((select) => select.joins);
  const spreads = joins.length > 0 || selects.some(({ items }) => items.join().includes("arrayJoin("));
  const isReshaped = after ? !!before && before.count !== after.count : spreads;
  if (joins.some(isTableJoin) && (isReshaped || after?.sum.abs().gt(before?.sum.abs() ?? 0)))
    return { kind: "joined", detail: "The table that the view joins has several rows for them, or none." };
  if (isReshaped)
    return { kind: "reshaped", detail: "The view makes several rows of a record, or leaves some of them out." };
  return {
    kind: "altered",
    detail: `The column cannot hold the value that ${before && after ? "they have" : "the filter goes by"}, or it is read wrongly.`,
  };
}

const SENT_TWICE: Why = { kind: "duplicated", detail: "They are in the topic twice, and the table has both." };
const EVERY_CHANGE: Why = {
  kind: "every-change",
  detail: "The table before keeps only the last change of each id, and this one has them all.",
};
const KEPT: Why = { kind: "kept", detail: "Only the table before lacks them, or has them twice." };

/** What one record changes in the figure at each of the `measured` legs, against the one before. */
export function changesOf(
  judged: Judged,
  { own, atLeg }: { own: RecordShare; atLeg: (RecordShare | undefined)[] },
  { figure, measured, facts, scope }: { figure: Figure; measured: number[]; facts: Facts; scope: Scope },
): Change[] {
  const { legs, isBucketed } = figure;
  const held = heldAlong(legs, judged, facts, scope);
  const counted = (share: RecordShare, times: number): Share =>
    share?.isInPeriod ? { count: share.count * times, sum: share.sum.times(times) } : NONE;
  const changes: Change[] = [];
  let before = { share: judged.isCopy ? null : own, times: 1, leg: -1 };
  for (const leg of measured) {
    const [{ times, why } = { times: 1, why: null }, known] = [held[leg], atLeg[leg]];
    const share = times === 0 || known === undefined ? before.share : known;
    const add = (cause: Why, from: Share, to: Share): void => {
      if (from.count !== to.count || !from.sum.eq(to.sum))
        changes.push({ ...cause, leg, count: to.count - from.count, sum: to.sum.minus(from.sum) });
    };
    const kept = held[before.leg]?.why?.kind === "replaced" && figure.isRollup(leg) ? EVERY_CHANGE : KEPT;
    add(why ?? kept, counted(before.share, before.times), counted(before.share, times));
    const other =
      judged.isCopy && !before.share
        ? SENT_TWICE
        : whyOther(before.share, share, legs.slice(before.leg + 1, leg + 1), isBucketed);
    add(other, counted(before.share, times), counted(share, times));
    before = { share, times, leg };
  }
  return changes;
}
