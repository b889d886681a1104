import type { Decision } from "@/lib/core/classification";
import type { ReasonIn } from "@/lib/core/reasons";
import type { Bucket } from "@/lib/model/accounting";
import { valueOf } from "@/lib/model/observed";
import { hasMoreRowsThanOffsets, isDelivered, type LedgerWord } from "../ledger/batch-outcome";
import { doubtOf, isOnItsWay, mayBeAnothersInsert, reasonInFold, type Evidence } from "./doubts";
import type { Candidate } from "./row-matching";

// The one place where a record of a table earns a bucket. Each proof gives only the buckets that its type names, and only
// from their evidence. A record that no proof takes is unknown.

type Earned<B extends Bucket> = Omit<Decision, "reason" | "logged"> & { reason: ReasonIn<B> };
type Proof<B extends Bucket> = (evidence: Evidence) => Earned<B> | null;

const isRewritten = (ledger: LedgerWord): boolean =>
  ledger.says === "written" && (ledger.times > 1 || ledger.strayRows > 0);

/** How many of a record's `surplus` rows are copies. Behind a view, only the logs show how many rows a record makes. */
function copiesAmong(surplus: number, { ledger, facts }: Evidence): number | null {
  if (surplus === 0 || !valueOf(facts.table)?.fedByView) return surplus;
  if (ledger.says !== "written") return null;
  return ledger.fansOut ? Math.floor(((surplus + 1) * (ledger.times - 1)) / ledger.times) : surplus;
}

/** The rule that leaves it out, evaluated on this record. That a view or a folding engine exists is no such rule. */
const byDesign: Proof<"byDesign"> = (evidence) => {
  const { record, identity } = evidence;
  if (record.tombstone) return { reason: record.rowless ? "rowless" : "tombstone", method: "kafka" };
  if (record.filtered && identity.says !== "found") return { reason: "filtered", method: "kafka" };
  const cancelled = isGone(evidence) && !evidence.removal && reasonInFold(evidence) === "collapsed";
  return identity.says === "superseded" || cancelled ? { reason: "collapsed", method: "identity" } : null;
};

/** Its row, found by id. */
const rowFound: Proof<"present" | "misplaced"> = (evidence) => {
  const { record, identity, ledger, passed, letter, placement } = evidence;
  const duplicates = identity.says === "found" ? copiesAmong(identity.surplus, evidence) : null;
  if (identity.says !== "found" || duplicates === null) return null;
  const rewritten = duplicates > 0 && (isRewritten(ledger) || hasMoreRowsThanOffsets(ledger.attempt));
  const base = { method: "identity", letter, duplicates, rewritten } as const;
  const misplacement = record.eventMs === null ? null : placement?.check(record.eventMs, identity.row);
  if (misplacement) return { ...base, reason: "misplaced", misplacement };
  const { attempt } = ledger;
  if (ledger.says === "written" && attempt) return { ...base, reason: ledger.reason, attempt };
  if (ledger.says === "unwritten" && !ledger.coverageGap && passed) return { ...base, reason: "restored", attempt };
  return { ...base, reason: "found", ...(rewritten && { attempt }) };
};

/** A logged insert that wrote its batch whole, where no id was asked and nothing is known to have changed rows since. */
const insertLogged: Proof<"present" | "misplaced"> = (evidence) => {
  const { record, identity, ledger, letter, removal, copy, facts, placement } = evidence;
  if (ledger.says !== "written" || identity.says !== "unchecked" || removal || copy || !facts.removals.ok) return null;
  if (mayBeAnothersInsert(evidence)) return null;
  const rewritten = !valueOf(facts.table)?.collapses && isRewritten(ledger);
  const duplicates = rewritten ? ledger.times - 1 : 0;
  const base = { method: "ledger", attempt: ledger.attempt, letter, rewritten, duplicates } as const;
  const misplacement = record.eventMs === null ? null : placement?.check(record.eventMs, null);
  return misplacement ? { ...base, reason: "misplaced", misplacement } : { ...base, reason: ledger.reason };
};

/** The consumer has yet to pass it and has not given up on it, or ClickHouse has it in a queue. */
const onItsWay: Proof<"pending"> = (evidence) => {
  const { ledger, letter } = evidence;
  if (ledger.says === "queued") return { reason: "queued", method: "ledger", attempt: ledger.attempt };
  return isOnItsWay(evidence) ? { reason: "waiting", method: "kafka", attempt: ledger.attempt, letter } : null;
};

/** Its batch was written whole, or folded, and its id is not there. A view may never have made the row. */
const isGone = ({ identity, ledger, facts }: Evidence): boolean =>
  identity.says === "absent" &&
  facts.removals.ok &&
  (ledger.says === "written" || (ledger.says === "thinned" && ledger.by === "engine"));

/** Written and gone, with what took it. */
const taken: Proof<"removed"> = (evidence) => {
  const { removal } = evidence;
  if (!isGone(evidence)) return null;
  if (removal) return { reason: "removed", method: "identity", removal };
  return reasonInFold(evidence) === "folded" ? { reason: "folded", method: "identity" } : null;
};

/** The consumer passed it, no insert wrote it, and every other place where it could be was read. */
const passedOver: Proof<"lost" | "deadLettered"> = (evidence) => {
  const { identity, ledger, letter, removal } = evidence;
  if ((ledger.says !== "unwritten" && ledger.says !== "short") || doubtOf(evidence) !== null) return null;
  const base = { method: identity.says === "absent" ? "identity" : "ledger", attempt: ledger.attempt, letter } as const;
  if (letter) return { ...base, reason: "dead-letter" };
  if (ledger.reason === "absent" && removal?.kind === "lost-part") return { ...base, reason: "part-lost", removal };
  return ledger.reason === "maybe-by-design" ? null : { ...base, reason: ledger.reason };
};

const PROOFS = [byDesign, rowFound, insertLogged, onItsWay, taken, passedOver];

function unknown(evidence: Evidence): Earned<"unknown"> {
  const { identity, ledger, letter, removal, copy } = evidence;
  const reason = doubtOf(evidence) ?? "maybe-by-design";
  const method = identity.says === "absent" || identity.says === "found" ? "identity" : "ledger";
  const cause = reason === "maybe-copied" ? copy : reason === "maybe-removed" && isDelivered(ledger) ? removal : null;
  return { reason, method, attempt: ledger.attempt, letter, ...(cause && { removal: cause }) };
}

function isHidden({ record, ledger, identity }: Candidate, readsAborted: boolean): boolean {
  const written = ledger.says === "written" && ledger.everyRecord;
  return record.aborted && identity.says !== "found" && !written && (ledger.says === "written" || !readsAborted);
}

/** Null for a record of an aborted transaction that the consumer never sees. */
export function decide(evidence: Evidence): Decision | null {
  if (isHidden(evidence, evidence.readsAborted)) return null;
  const { ledger, passed } = evidence;
  const earned =
    PROOFS.reduce<Omit<Decision, "logged"> | null>((found, proof) => found ?? proof(evidence), null) ??
    unknown(evidence);
  const leftOut = earned.method === "kafka" && earned.reason !== "waiting";
  const coverageGap = ledger.says === "unwritten" && passed !== false && !leftOut ? ledger.coverageGap : null;
  return { ...earned, logged: leftOut || (isDelivered(ledger) && earned.reason !== "maybe-routed"), coverageGap };
}
