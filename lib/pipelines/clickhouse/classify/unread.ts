import type { Ruling } from "@/lib/core/classification";
import type { Fate } from "@/lib/core/reasons";
import type { DeadLetter } from "@/lib/model/facts/records";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { compareOffsets, overlapping, sizeOf, type Span } from "@/lib/model/span";
import type { LedgerReader } from "../ledger/reader";
import type { Bench } from "./doubts";

export interface UnreadContext {
  ledger: LedgerReader;
  position: bigint | null;
  logStart: bigint;
  letters: Map<bigint, DeadLetter>;
  /** No record in these offsets can be older than this. */
  producedSinceMs: number;
  /** Markers, holes, tombstones or filters were seen, so an offset need not stand for a row. */
  sparse: boolean;
}

/** Rules on offsets whose records were not read, cut wherever the evidence changes. */
export function ruleOnUnread(span: Span, context: UnreadContext, bench: Bench): { span: Span; ruling: Ruling }[] {
  const { ledger, position, logStart, letters } = context;
  const known = [
    ...overlapping(ledger.written, span),
    ...overlapping(ledger.recalled, span),
    ...ledger.attemptsWithin(span),
  ];
  const lettered = span.start < logStart ? [...letters.keys()].flatMap((offset) => [offset, offset + 1n]) : [];
  const inner = [...known.flatMap(({ start, end }) => [start, end]), ...lettered, position ?? 0n, logStart];
  const cuts = [...new Set(inner.filter((cut) => cut > span.start && cut < span.end))].sort(compareOffsets);
  return [span.start, ...cuts].map((start, index) => {
    const piece = { start, end: cuts[index] ?? span.end };
    return { span: piece, ruling: ruleOnPiece(piece, context, bench) };
  });
}

function ruleOnPiece(piece: Span, context: UnreadContext, bench: Bench): Ruling {
  const { facts, removals } = bench;
  const word = context.ledger.wordOnUnread(piece.start, context.producedSinceMs);
  const deleted = piece.start < context.logStart;
  if (word.says === "written") {
    const removal = removals.after(context.producedSinceMs, null);
    const repeats = valueOf(facts.table)?.collapses ? 0 : word.times - 1;
    const ruling = { method: "ledger", vouched: true, attempt: word.attempt, rewritten: repeats > 0 } as const;
    if (removal) return { ...ruling, fate: "maybe-removed", removal };
    if (!facts.removals.ok) return { ...ruling, fate: "maybe-removed" };
    const copy = removals.copiedAfter(context.producedSinceMs, null);
    if (copy) return { ...ruling, fate: "maybe-copied", removal: copy };
    if (!deleted && valueOf(facts.records)?.widened) return { ...ruling, fate: "doubted" };

    return { ...ruling, fate: word.fate, duplicates: repeats * sizeOf(piece) };
  }
  const blind = word.says === "unwritten" ? word.blind : null;
  const ruling = (fate: Fate, method: Ruling["method"]): Ruling => ({
    fate,
    method,
    vouched: false,
    attempt: word.attempt,
    blind,
  });
  if (!deleted) {
    const ahead = context.position !== null && piece.start >= context.position;
    const overtaken = (context.ledger.written.at(-1)?.end ?? 0n) > piece.start;
    return ahead && !overtaken && !word.attempt
      ? { ...ruling("waiting", "kafka"), blind: null }
      : ruling("unread", "none");
  }
  if (word.says !== "unwritten" || blind) return ruling("expired", "none");
  const letter = context.letters.get(piece.start);
  if (letter) return { ...ruling("dead-letter", "ledger"), letter, ...byIdOf(letter, bench) };
  if (
    (facts.target.dlq !== null || facts.target.dlqUnknown) &&
    word.attempt &&
    !valueOf(facts.connectorSettings)?.dlqHeaders
  ) {
    return ruling("maybe-dead-letter", "none");
  }
  // A single offset between two batches is what a transaction's marker leaves.
  if (context.sparse || (!word.attempt && sizeOf(piece) === 1 && piece.end < context.logStart))
    return ruling("expired", "none");
  return ruling(word.attempt ? word.fate : "expired-unread", "ledger");
}

/** With the original gone, only the event time tells a replay's row from that of another record with the same id. */
function byIdOf({ original }: DeadLetter, { facts, placement }: Bench): Partial<Ruling> {
  if (original?.undecoded?.hides === "row") return { fate: "undecoded" };
  const found = valueOf(facts.rows);
  const rows = original?.id ? found?.byId.get(original.id) : undefined;
  if (!original || !rows) return {};
  if (rows.length === 0) return found?.doubt ? {} : { method: "identity" };
  const { eventMs } = original;
  const own = rows.filter((row) => eventMs !== null && row.eventMs !== null && placement?.check(eventMs, row) === null);
  if (own.length === 0) return { fate: "shared-id", method: "identity" };
  return { fate: "restored", method: "identity", duplicates: sumOf(own, ({ count }) => count) - 1 };
}
