import { windowSpans, type WindowSpan } from "@/lib/core/window";
import type { Facts } from "@/lib/model/facts";
import { byPartition } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { maxOffset, minOffset, type Span } from "@/lib/model/span";
import { coverageGapFinder, loggedLifeStartMs } from "../ledger/coverage-gaps";

// Deleted records have no timestamps. Those that were still to be inserted when the window began are counted in it.
function withDeletedHead(retained: WindowSpan, inserted: Span[], scope: Scope, facts: Facts): WindowSpan {
  const { partition, logStart } = retained;
  if (!facts.ledger.ok || !facts.ledgerEdges.ok) return retained;

  const edge = facts.ledgerEdges.value.find((candidate) => candidate.partition === partition);
  const firstLogged = inserted.reduce((first, span) => minOffset(first, span.start), retained.start);
  const known = edge?.endBeforeWindow ?? (firstLogged === 0n || loggedLifeStartMs(facts) !== null ? 0n : null);
  const start = minOffset(known ?? firstLogged, logStart);
  const whollyDeleted = retained.end === logStart;
  const end = whollyDeleted ? maxOffset(start, minOffset(edge?.firstAfterWindow ?? logStart, logStart)) : retained.end;
  if (known !== null) return { ...retained, start, end, head: "exact" };

  const settings = valueOf(facts.topicSettings);
  const withinRetention =
    settings?.retentionBytes === null && scope.fromMs >= facts.nowMs - (settings.retentionMs ?? Infinity);
  const logged = coverageGapFinder(facts, scope.timezone)(scope.fromMs) === null;
  return { ...retained, start, end, head: withinRetention && logged && facts.commits.ok ? "assumed" : "unknown" };
}

/** The window's offsets, with its start placed by the inserts where Kafka has deleted it. */
export function loggedWindows(scope: Scope, facts: Facts): WindowSpan[] {
  const { written = [], attempts = [] } = valueOf(facts.ledger) ?? {};
  const logged = byPartition([...written, ...attempts]);
  return windowSpans(facts).map((span) =>
    span.head === "exact" ? span : withDeletedHead(span, logged.get(span.partition) ?? [], scope, facts),
  );
}
