import { mayHaveLostItsHead } from "@/lib/core/window";
import type { Facts } from "@/lib/model/facts";
import type { Ledger, LedgerEdge } from "@/lib/model/facts/ledger";
import type { Interval, LedgerPage, PartitionSpan, Recalled } from "@/lib/model/facts/memory";
import type { Removal } from "@/lib/model/facts/table";
import { byPartition, distinct } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { maxOffset, minOffset } from "@/lib/model/span";
import { clipped, inOffsetOrder, spansOfInterest, touching, united, without } from "../partition-spans";

/** A page, cut down to the offsets for which it is still the truth. */
export interface Excerpt {
  page: LedgerPage;
  covered: PartitionSpan[];
  whole: PartitionSpan[];
  /** Of the page's own time and all the time since. */
  removals: Removal[];
  counted: boolean;
}

const uniqueBy = <T>(items: T[], keyOf: (item: T) => string): T[] => [
  ...new Map(items.map((item) => [keyOf(item), item])).values(),
];

function joined(earlier: Interval, later: Interval): Interval {
  const [before, after] = [earlier.shrunk, later.shrunk];
  return {
    insertsKnown: earlier.insertsKnown && later.insertsKnown,
    resent: earlier.resent.length > 0 ? united([...earlier.resent, ...later.resent]) : later.resent,
    // Only the last removal of each kind and partition can matter: any record before it is in question.
    removals: uniqueBy([...earlier.removals, ...later.removals], ({ kind, partitionId }) => `${kind} ${partitionId}`),
    shrunk: before === "any" || after === "any" ? "any" : distinct([...before, ...after]),
    counted: earlier.counted || later.counted,
  };
}

/** The window's offsets, less those that the logs still confirm, and those that a log which was cut back used twice. */
function wantedIn(facts: Facts): PartitionSpan[] {
  const cuts = valueOf(facts.logHistory)?.cuts ?? [];
  return without(spansOfInterest(facts), [
    ...(valueOf(facts.ledger)?.written ?? []),
    ...cuts.map(({ partition, at, reached }) => ({ partition, start: at, end: reached })),
  ]);
}

/** `pages` are oldest first, and `last` leads from the newest to the present. The newest word on an offset holds. */
export function excerptsOf(facts: Facts, subject: string, pages: LedgerPage[], last: Interval): Excerpt[] {
  const excerpts: Excerpt[] = [];
  const replacedAfterMs = valueOf(facts.logHistory)?.replacedAfterMs ?? -Infinity;
  let open = wantedIn(facts);
  let since = last;
  for (const page of pages.toReversed()) {
    if (page.subject !== subject || page.toMs <= replacedAfterMs) break;
    const { shrunk, insertsKnown, resent } = since;
    const usable = without(open, resent);
    const lostRows = shrunk === "any" || shrunk.some((id) => page.received?.includes(id) ?? true);
    // Rows that were deleted unseen spoil only the offsets that had rows, and an unseen insert only those that had none.
    const hadRows = [...page.written, ...page.attempts.filter((one) => one.partRows > 0 || one.ending !== "failed")];
    const sound = insertsKnown ? page.whole : [];
    const whole = united(clipped(lostRows ? without(sound, hadRows) : sound, usable));
    const plain = lostRows ? [] : without(page.written, page.doubtful);
    const covered = united([...whole, ...clipped(plain, usable)]);
    const removals = [...page.removals, ...since.removals];
    excerpts.push({ page, covered, whole, removals, counted: since.counted || page.counted === true });
    open = without(open, covered);
    if (page.since === null) break;
    since = joined(page.since, since);
  }
  return excerpts;
}

function withExcerpts(live: Ledger, used: Excerpt[], recalled: PartitionSpan[]): Ledger {
  const rest = (spans: PartitionSpan[]) => without(spans, recalled);
  const written = [
    ...clipped(live.written, rest(live.written)),
    ...used.flatMap(({ page, covered }) => clipped(page.written, covered)),
  ];
  const attempts = [...live.attempts, ...used.flatMap(({ page, whole }) => touching(page.attempts, whole))];
  return {
    ...live,
    anyInsert: live.anyInsert || written.length > 0 || touching(attempts, recalled).length > 0,
    written: written.sort(inOffsetOrder),
    doubtful: united([...rest(live.doubtful), ...used.flatMap(({ page, whole }) => clipped(page.doubtful, whole))]),
    attempts: uniqueBy(attempts, ({ queryId }) => queryId).sort((a, b) => a.startedMs - b.startedMs),
  };
}

/** Where Kafka has deleted the window's first records, the checks on either side of it say which offsets it had. */
function withEdges(live: LedgerEdge[], scope: Scope, facts: Facts, pages: LedgerPage[]): LedgerEdge[] {
  const around = (atMs: number, partition: number): PartitionSpan | undefined =>
    pages
      .find(({ fromMs, toMs }) => fromMs <= atMs && atMs < toMs)
      ?.window.find((span) => span.partition === partition);
  // Where a quiet partition stood. Without it, each window after the last check would take in all that is remembered.
  const idle = byPartition(
    pages.flatMap(({ toMs, window }) => (toMs <= scope.fromMs ? window.filter(({ start, end }) => start === end) : [])),
  );
  return (valueOf(facts.bounds)?.partitions ?? []).filter(mayHaveLostItsHead).map(({ partition }) => {
    const edge = live.find((own) => own.partition === partition);
    const pick = (offsets: (bigint | null | undefined)[], better: typeof minOffset): bigint | null =>
      offsets.reduce<bigint | null>((best, one) => (typeof one === "bigint" ? better(best ?? one, one) : best), null);
    const stood = (idle.get(partition) ?? []).map(({ end }) => end);
    return {
      partition,
      endBeforeWindow: pick([edge?.endBeforeWindow, around(scope.fromMs, partition)?.start, ...stood], maxOffset),
      firstAfterWindow: pick([edge?.firstAfterWindow, around(scope.toMs - 1, partition)?.end], minOffset),
    };
  });
}

/** The live readings with the excerpts put in, as if the logs still had them. */
export function withMemory(scope: Scope, facts: Facts, excerpts: Excerpt[], evidence: string[]): Partial<Facts> {
  const used = excerpts.filter(({ covered }) => covered.length > 0);
  const extended = <T>(fact: Observed<T>, extend: (value: T) => T): Observed<T> =>
    fact.ok ? observed(extend(fact.value), [...fact.evidence, ...evidence]) : fact;
  const recalled: Recalled = {
    whole: united(used.flatMap(({ whole }) => whole)),
    covered: united(used.flatMap(({ covered }) => covered)),
    received: used.some(({ page }) => page.received === null)
      ? null
      : distinct(used.flatMap(({ page }) => page.received ?? [])),
    runs: used.map(({ page }) => page.run),
    counted: used.some(({ counted }) => counted),
  };
  const remembered = used.flatMap(({ removals }) => removals);
  const removalKey = ({ kind, atMs, partitionId }: Removal): string => `${kind} ${atMs} ${partitionId}`;
  const pages = excerpts.map(({ page }) => page);
  return {
    recalled: observed(recalled, evidence),
    ledger: extended(facts.ledger, (live) => withExcerpts(live, used, recalled.covered)),
    ledgerEdges: extended(facts.ledgerEdges, (live) => withEdges(live, scope, facts, pages)),
    viewRuns: extended(facts.viewRuns, (live) =>
      uniqueBy([...live, ...used.flatMap(({ page }) => page.viewRuns)], ({ queryId, view }) => `${queryId} ${view}`),
    ),
    removals: extended(facts.removals, (live) => uniqueBy([...remembered, ...live], removalKey)),
  };
}
