import type { Facts } from "@/lib/model/facts";
import type { DeadLetter } from "@/lib/model/facts/records";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { hasMoreRowsThanOffsets, type LedgerWord } from "./batch-outcome";
import { takesUnknownRoute } from "./blind-spots";
import { connectorHalted, groupIsEmpty, lagOf } from "./consumer-position";
import type { Placement } from "./placement";
import type { RemovalFinder } from "./removal-finder";
import type { Claimant } from "./row-matching";
import type { Fate, Ruling } from "./ruling";

// The sink retries these for ever, whatever its tolerance, so a batch that failed with one is still on its way.
export const RETRIED_ERRORS: ReadonlySet<number> = new Set([
  3, 107, 159, 164, 202, 203, 209, 210, 241, 242, 252, 285, 319, 425, 999,
]);

export interface Bench {
  scope: Scope;
  facts: Facts;
  placement: Placement | null;
  removals: RemovalFinder;
  /** Whether the consumer is known to read aborted records. */
  readsAborted: boolean;
}

/** Where a record stands in relation to the consumer. */
export interface Standing {
  /** Null where the consumer's position is unknown. */
  passed: boolean | null;
  /** A later offset of its partition was written. */
  overtaken: boolean;
  /** A later record of its partition was found in the table. */
  followed: boolean;
  letter: DeadLetter | null;
}

type Unwritten = Extract<LedgerWord, { says: "unwritten" | "short" }>;

/** The one place where the two methods meet. Null for a record that the consumer never sees. */
export function ruleOn(claimant: Claimant, standing: Standing, bench: Bench): Ruling | null {
  const { record, ledger, identity } = claimant;
  const vouched = ledger.says === "written" || ledger.says === "thinned";
  const written = ledger.says === "written" && ledger.everyRecord;
  if (record.aborted && identity.says !== "found" && !written && (vouched || !bench.readsAborted)) return null;
  if (record.tombstone) return { fate: record.rowless ? "rowless" : "tombstone", method: "kafka", vouched: true };

  const blind = ledger.says === "unwritten" && standing.passed !== false ? ledger.blind : null;
  if (identity.says === "found") {
    const copies = copiesAmong(identity.surplus, ledger, bench);
    if (copies === null) return { fate: "several-rows", method: "identity", vouched, blind };
    const restored = ledger.says === "unwritten" && !ledger.blind && standing.passed === true;
    const base = {
      method: "identity",
      vouched,
      blind,
      letter: standing.letter,
      duplicates: copies,
      rewritten: copies > 0 && (isRewritten(ledger) || hasMoreRowsThanOffsets(ledger.attempt)),
    } as const;
    const misplacement = record.eventMs === null ? null : bench.placement?.check(record.eventMs, identity.row);
    if (misplacement) return { ...base, fate: "misplaced", misplacement };
    if (ledger.says === "written" && ledger.attempt) return { ...base, fate: ledger.fate, attempt: ledger.attempt };
    if (restored) return { ...base, fate: "restored", attempt: ledger.attempt };
    return { ...base, fate: "found", ...(base.rewritten && { attempt: ledger.attempt }) };
  }
  if (record.filtered) return { fate: "filtered", method: "kafka", vouched: true };
  if (identity.says === "superseded") return { fate: "collapsed", method: "identity", vouched, blind };
  if (ledger.says === "queued") return { fate: "queued", method: "ledger", vouched, attempt: ledger.attempt };
  if (ledger.says === "written" || ledger.says === "thinned") return ruleOnDelivered(claimant, ledger, standing, bench);
  const fate = fateOfUnwritten(claimant, ledger, standing, bench);
  const decided = identity.says === "absent" ? "identity" : "ledger";
  return {
    fate,
    method: fate === "waiting" ? "kafka" : decided,
    vouched,
    blind,
    attempt: ledger.attempt,
    letter: standing.letter,
    ...(fate === "part-lost" && { removal: bench.removals.after(record.timestampMs, record.eventMs) ?? undefined }),
  };
}

const isRewritten = (ledger: LedgerWord): boolean =>
  ledger.says === "written" && (ledger.times > 1 || ledger.strayRows > 0);

/** How many of a record's `surplus` rows are copies. Behind a view, only the logs show how many rows a record makes. */
function copiesAmong(surplus: number, ledger: LedgerWord, { facts }: Bench): number | null {
  if (surplus === 0 || !valueOf(facts.table)?.fedByView) return surplus;
  if (ledger.says !== "written") return null;
  return ledger.fansOut ? Math.floor(((surplus + 1) * (ledger.times - 1)) / ledger.times) : surplus;
}

/** Why a written row is gone from a table that folds rows with the same sorting key. */
function fateInFold({ scope, facts }: Bench): Fate {
  const { engine = "", sortingKey = [] } = valueOf(facts.table) ?? {};
  // A Replacing engine always leaves one row of a key. The others can cancel them all, or are meant to add them up.
  const keepsOne = engine.includes("Replacing");
  if (scope.identity?.every(({ column }) => sortingKey.includes(column))) return keepsOne ? "conflict" : "collapsed";
  return keepsOne ? "folded" : "maybe-by-design";
}

/** The batch arrived, and no row was seen: either none was looked for, or it is not there. */
function ruleOnDelivered(
  { record, identity }: Claimant,
  ledger: Extract<LedgerWord, { says: "written" | "thinned" }>,
  { letter }: Standing,
  bench: Bench,
): Ruling {
  const { facts, placement, removals } = bench;
  const removal = removals.after(record.timestampMs, record.eventMs);
  const collapses = valueOf(facts.table)?.collapses ?? false;
  if (identity.says === "absent") {
    const ruling = { method: "identity", vouched: true } as const;
    const leftOutByView = ledger.says === "thinned" && ledger.by === "view";
    if (removal) return { ...ruling, fate: leftOutByView ? "maybe-removed" : "removed", removal };
    if (!facts.removals.ok) return { ...ruling, fate: "maybe-removed" };
    return { ...ruling, fate: leftOutByView ? "view-filter" : collapses ? fateInFold(bench) : "conflict" };
  }
  const rewritten = !collapses && isRewritten(ledger);
  const ruling = { method: "ledger", vouched: true, attempt: ledger.attempt, letter, rewritten } as const;
  if (removal) return { ...ruling, fate: "maybe-removed", removal };
  if (!facts.removals.ok) return { ...ruling, fate: "maybe-removed" };
  if (identity.says === "unsettled") return { ...ruling, fate: identity.doubt };
  if (identity.says === "shared") return { ...ruling, fate: "shared-id" };
  if (ledger.says === "thinned") return { ...ruling, fate: "thinned" };
  const repeats = { duplicates: rewritten ? ledger.times - 1 : 0 };
  const misplacement = record.eventMs === null ? null : placement?.check(record.eventMs, null);
  return misplacement
    ? { ...ruling, ...repeats, fate: "misplaced", misplacement }
    : { ...ruling, ...repeats, fate: ledger.fate };
}

function fateOfUnwritten(claimant: Claimant, ledger: Unwritten, standing: Standing, bench: Bench): Fate {
  const { facts } = bench;
  const doubt = doubtAboutAbsence(claimant, ledger, bench);
  if (standing.passed === null) return doubt ?? "no-position";
  if (!standing.passed) {
    const tolerant = valueOf(facts.connectorSettings)?.toleratesErrors ?? true;
    // A consumer that is down starts again from its commit.
    if (connectorHalted(facts) || groupIsEmpty(facts)) return "waiting";
    if (standing.letter && tolerant) return doubt ?? "dead-letter";
    const { attempt } = ledger;
    const givenUp =
      attempt !== null && attempt.ending !== "open" && !attempt.async && !RETRIED_ERRORS.has(attempt.errorCode);
    const settled = attempt?.ending === "failed" ? tolerant : ledger.says === "short" || !ledger.blind;
    return standing.overtaken || (givenUp && settled) ? "passed-uncommitted" : "waiting";
  }
  if (doubt) return doubt;
  if (standing.letter) return "dead-letter";
  if (!knowsEveryLetter(facts)) return "maybe-dead-letter";
  if (!standing.followed && mayBeBuffered(claimant, ledger, bench)) return "maybe-buffered";
  if (mayBeFiltered(ledger.fate, bench)) return "maybe-by-design";
  const { timestampMs, eventMs } = claimant.record;
  return ledger.fate === "absent" && bench.removals.after(timestampMs, eventMs)?.kind === "lost-part"
    ? "part-lost"
    : ledger.fate;
}

const knowsEveryLetter = ({ target, deadLetters }: Facts): boolean =>
  target.dlq === null ? !target.dlqUnknown : valueOf(deadLetters)?.complete === true;

/** Null where it is certain that the record has no row and should have one. */
function doubtAboutAbsence({ record, identity }: Claimant, ledger: Unwritten, { facts, removals }: Bench): Fate | null {
  if (identity.says === "shared") return "shared-id";
  // The logs speak only of these offsets. A replay has others, and only the id would show that one has made the row.
  if (record.undecoded?.hides === "row") return "undecoded";
  const proven = ledger.says === "unwritten" && !ledger.blind;
  if (proven) return null;
  if (identity.says !== "absent") return ledger.says === "short" ? "short-batch" : "no-ledger";
  // The id is not there, but with no proof that it never was, whatever takes rows away has to be ruled out.
  // Nobody meant a part to be lost, so its rows are missing either way.
  const removal = removals.after(record.timestampMs, record.eventMs);
  if (!facts.removals.ok || (removal && removal.kind !== "lost-part")) return "maybe-removed";
  const { async, queuedUntilMs = 0 } = ledger.attempt ?? {};
  if (async && queuedUntilMs > (valueOf(facts.ledger)?.untilMs ?? 0)) return "maybe-queued";
  // A consumer of unknown make may carry out a delete, or pass it over.
  if (record.version?.deletes && !facts.connectorSettings.ok) return "maybe-by-design";
  const table = valueOf(facts.table);
  if (ledger.says === "short") return table?.collapses || table?.fedByView ? "maybe-by-design" : null;
  if (removals.ttlMayHaveExpired(record.eventMs ?? record.timestampMs)) return "maybe-removed";
  if (ledger.attempt?.ending === "failed" || ledger.fate === "old-token") return null;
  const mayBeQueued = table?.distributed ? valueOf(facts.queuedFiles) !== 0 : takesUnknownRoute(facts);
  return mayBeQueued || table?.collapses || table?.fedByView ? "maybe-by-design" : null;
}

/** Connect commits only what it has put. Any other consumer may commit on a timer, ahead of a buffer of its own. */
function mayBeBuffered({ record }: Claimant, ledger: Unwritten, { scope, facts }: Bench): boolean {
  if (scope.connector !== null || ledger.says !== "unwritten" || !ledger.blind || ledger.attempt) return false;
  if (groupIsEmpty(facts)) return false;
  // A consumer that is working off a backlog has old records in its buffer.
  return record.timestampMs > facts.nowMs - scope.limits.stalledAfterMs || lagOf(facts) > 0;
}

/** A record that never reached ClickHouse may have been dropped on purpose, by a transform that cannot be seen. */
function mayBeFiltered(fate: Fate, { scope, facts }: Bench): boolean {
  if (fate !== "never-sent" && fate !== "left-out" && fate !== "absent") return false;
  if (facts.connectorSettings.ok) return facts.connectorSettings.value.opaqueTransforms.length > 0;
  return scope.connector !== null || fate === "left-out";
}
