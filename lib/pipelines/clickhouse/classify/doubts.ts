import { connectorHalted, groupIsEmpty, lagOf } from "@/lib/core/consumer-position";
import { RETRIED_ERRORS } from "@/lib/core/error-kinds";
import type { ReasonIn } from "@/lib/core/reasons";
import type { Facts } from "@/lib/model/facts";
import type { DeadLetter } from "@/lib/model/facts/records";
import type { Removal } from "@/lib/model/facts/table";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { isDelivered, type LedgerWord } from "../ledger/batch-outcome";
import { takesUnknownRoute } from "../ledger/coverage-gaps";
import type { Placement } from "../table/placement";
import { earliestAppendMs, type RemovalFinder } from "../table/removal-finder";
import type { Candidate } from "./row-matching";

type Doubt = ReasonIn<"unknown">;
type Unwritten = Extract<LedgerWord, { says: "unwritten" | "short" }>;

export interface Context {
  scope: Scope;
  facts: Facts;
  placement: Placement | null;
  removals: RemovalFinder;
  /** Whether the consumer is known to read aborted records. */
  readsAborted: boolean;
}

/** All that is known of one record. */
export interface Evidence extends Candidate, Context {
  /** A later offset of its partition was written. */
  overtaken: boolean;
  /** A later record of its partition was found in the table. */
  followed: boolean;
  letter: DeadLetter | null;
  /** What may have deleted its row. */
  removal: Removal | null;
  /** What may have doubled it, where its rows were not counted. */
  copy: Removal | null;
}

/** Why a written row is gone from a table that folds rows with the same sorting key. Null where that does not explain it. */
export function reasonInFold({ scope, facts }: Context): "collapsed" | "folded" | "maybe-by-design" | null {
  const { collapses, engine = "", sortingKey = [] } = valueOf(facts.table) ?? {};
  if (!collapses) return null;
  // A Replacing engine always leaves one row of a key. The others can cancel them all, or are meant to add them up.
  const keepsOne = engine.includes("Replacing");
  if (scope.identity?.every(({ column }) => sortingKey.includes(column))) return keepsOne ? null : "collapsed";
  return keepsOne ? "folded" : "maybe-by-design";
}

const tolerates = ({ connectorSettings }: Facts): boolean => valueOf(connectorSettings)?.toleratesErrors ?? true;

export function isOnItsWay({ ledger, identity, passed, letter, overtaken, facts }: Evidence): boolean {
  if (passed !== false || identity.says === "found" || (ledger.says !== "unwritten" && ledger.says !== "short"))
    return false;
  // A consumer that is down starts again from its commit.
  if (connectorHalted(facts) || groupIsEmpty(facts)) return true;
  if (letter && tolerates(facts)) return false;
  const { attempt } = ledger;
  const givenUp =
    attempt !== null && attempt.ending !== "open" && !attempt.async && !RETRIED_ERRORS.has(attempt.errorCode);
  const settled = attempt?.ending === "failed" ? tolerates(facts) : ledger.says === "short" || !ledger.coverageGap;
  return !overtaken && !(givenUp && settled);
}

/** What stands against every bucket. For a record that no insert wrote, null means that it is missing for certain. */
export function doubtOf(evidence: Evidence): Doubt | null {
  const { identity, ledger, passed, letter, followed, facts } = evidence;
  if (identity.says === "found" || (identity.says === "unsettled" && identity.doubt === "several-rows"))
    return "several-rows";
  if (ledger.says === "queued") return "maybe-queued";
  if (isDelivered(ledger)) return doubtAboutRow(evidence);
  const absence = doubtAboutAbsence(evidence, ledger);
  if (passed === null) return absence ?? "no-position";
  if (!passed) return letter && tolerates(facts) ? absence : "passed-uncommitted";
  if (absence || letter) return absence;
  if (!knowsEveryLetter(facts)) return "maybe-dead-letter";
  if (!followed && mayBeBuffered(evidence, ledger)) return "maybe-buffered";
  if (valueOf(facts.filterSigns)?.records.has(evidence.record)) return "maybe-filtered";
  return mayBeFiltered(evidence, ledger) ? "maybe-by-design" : null;
}

/** Only the connector's config shows whether another topic has the same name in its tokens. */
export const mayBeAnothersInsert = ({ scope, facts, ledger }: Evidence): boolean =>
  scope.connector !== null &&
  !facts.connectorSettings.ok &&
  ledger.says === "written" &&
  (ledger.times > 1 || ledger.contested === true);

/** The batch arrived, and no row was seen: either none was looked for, or it is not there. */
function doubtAboutRow(evidence: Evidence): Doubt {
  const { identity, ledger, removal, facts } = evidence;
  if (removal || !facts.removals.ok) return "maybe-removed";
  if (evidence.copy) return "maybe-copied";
  if (identity.says === "unchecked" && mayBeAnothersInsert(evidence)) return "maybe-routed";
  if (identity.says === "unsettled") return identity.doubt;
  if (identity.says === "shared") return "shared-id";
  if (identity.says !== "absent") return "thinned";
  if (ledger.says === "thinned" && ledger.by === "view") return "view-filter";
  return reasonInFold(evidence) === "maybe-by-design" ? "maybe-by-design" : "conflict";
}

const knowsEveryLetter = ({ target, deadLetters }: Facts): boolean =>
  target.dlq === null ? !target.dlqUnknown : valueOf(deadLetters)?.complete === true;

/** Null where it is certain that the record has no row and should have one. */
function doubtAboutAbsence(evidence: Evidence, ledger: Unwritten): Doubt | null {
  const { record, identity, scope, facts, removal, removals } = evidence;
  if (identity.says === "shared") return "shared-id";
  // The logs speak only of these offsets. A replay has others, and only the id would show that one has made the row.
  if (record.undecoded?.hides === "row") return "undecoded";
  if (ledger.says === "unwritten" && !ledger.coverageGap) return null;
  if (identity.says !== "absent") return ledger.says === "short" ? "short-batch" : "no-ledger";
  // The id is not there, but with no proof that it never was, whatever takes rows away has to be ruled out.
  // Nobody meant a part to be lost, so its rows are missing either way.
  if (!facts.removals.ok || (removal && removal.kind !== "lost-part")) return "maybe-removed";
  const { async, queuedUntilMs = 0 } = ledger.attempt ?? {};
  if (async && queuedUntilMs > (valueOf(facts.ledger)?.untilMs ?? 0)) return "maybe-queued";
  // A consumer of unknown make may carry out a delete, or pass it over.
  if (record.version?.deletes && !facts.connectorSettings.ok) return "maybe-by-design";
  const table = valueOf(facts.table);
  if (ledger.says === "short") return table?.collapses || table?.fedByView ? "maybe-by-design" : null;
  const appendedMs = earliestAppendMs(record, scope);
  if (removals.ttlMayHaveExpired(record.eventMs ?? appendedMs)) return "maybe-removed";
  if (ledger.attempt?.ending === "failed" || ledger.reason === "old-token") return null;
  if (!removal && removals.mayHaveDroppedUnseen(appendedMs, record.eventMs)) return "maybe-removed";
  const mayBeQueued = table?.distributed ? valueOf(facts.queuedFiles) !== 0 : takesUnknownRoute(facts);
  return mayBeQueued || table?.collapses || table?.fedByView ? "maybe-by-design" : null;
}

/** Connect commits only what it has put. Any other consumer may commit on a timer, ahead of a buffer of its own. */
function mayBeBuffered({ record, scope, facts }: Evidence, ledger: Unwritten): boolean {
  if (scope.connector !== null || ledger.says !== "unwritten" || !ledger.coverageGap || ledger.attempt) return false;
  if (groupIsEmpty(facts)) return false;
  // A consumer that is working off a backlog has old records in its buffer.
  return record.timestampMs > facts.nowMs - scope.limits.stalledAfterMs || lagOf(facts) > 0;
}

/** A record that never reached ClickHouse may have been dropped on purpose, by a transform that cannot be seen. */
function mayBeFiltered({ scope, facts }: Evidence, { reason }: Unwritten): boolean {
  if (reason !== "never-sent" && reason !== "left-out" && reason !== "absent") return false;
  if (facts.connectorSettings.ok) return facts.connectorSettings.value.opaqueTransforms.length > 0;
  return scope.connector !== null || reason === "left-out";
}
