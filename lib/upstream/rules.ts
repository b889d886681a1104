import { listedAs, type Case } from "@/lib/core/case";
import { code, timePhrase } from "@/lib/core/phrases";
import { recordsIn } from "@/lib/core/segments";
import { couldNotRead, type Rule, type StageDefinition } from "@/lib/core/stage";
import type { ListedId } from "@/lib/model/facts/records";
import { greatest, least } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";

// A list may be in any order, but ids that are all whole numbers are their own sequence.
function inSequence(listed: readonly ListedId[]): { ids: readonly ListedId[]; by: string } {
  if (!listed.every(({ shown }) => /^\d{1,40}$/.test(shown))) return { ids: listed, by: "in the list" };
  return { ids: listed.toSorted((a, b) => Number(BigInt(a.shown) - BigInt(b.shown))), by: "in numerical order" };
}

/** Where the missing ids are one unbroken range: whether it is the sequence's tail, and what orders the sequence. */
export function rangeOfMissing(listed: readonly ListedId[]): { isTail: boolean; by: string } | null {
  const { ids, by } = inSequence(listed);
  const isMissing = ({ where }: ListedId): boolean => where === "missing";
  const [first, last] = [ids.findIndex(isMissing), ids.findLastIndex(isMissing)];
  // One id is no pattern, and with nothing before them there is no sequence to have been broken.
  if (first < 1 || last === first || !ids.slice(first, last).every(isMissing)) return null;
  return { isTail: last === ids.length - 1, by };
}

const CHECK_PRODUCER =
  "Look in the producer's log for failed sends, such as records over `max.message.bytes`, and send them again from upstream.";

const FLUSH_PRODUCER =
  "If it was restarted then, have it flush when it stops, and count a record as sent only once Kafka has acknowledged it.";

const inKafka = ({ segments, uncrossed }: Case): number => recordsIn(segments) + recordsIn(uncrossed.segments);

const reached = (investigated: Case): number =>
  investigated.scope.upstream === "ids"
    ? listedAs(investigated.facts, "window", "nearby", "unaccounted", "table").length
    : inKafka(investigated);

const short: Rule = {
  id: "upstream.short",
  isHeadline: true,
  meaning:
    "Listed ids are in neither the topic, in all that it retains, nor the table. With a count, only that the topic has fewer records. It cannot say why the producer failed, or see a record that Kafka has deleted.",
  cause: "Some records never left the system that sends them.",
  check: (investigated) => {
    const { scope, facts, accounting } = investigated;
    const count = accounting?.neverProduced ?? 0;
    if (count === 0) return null;
    const base = { effect: "failing", label: `${formatCount(count)} never arrived`, nextStep: CHECK_PRODUCER } as const;
    const summary = `${plural(count, scope.index ? "row" : "record")} never reached the topic`;
    const fresh =
      facts.nowMs - scope.toMs < scope.limits.stalledAfterMs
        ? " The window has only just ended, so the newest may still be on their way."
        : "";
    if (scope.upstream === "ids") {
      const ids = listedAs(facts, "missing").map(({ shown }) => code(shown));
      const range = rangeOfMissing(valueOf(facts.upstreamIds)?.listed ?? []);
      const place = range?.isTail ? `the last ${formatCount(count)}` : "one unbroken range";
      const pattern = range
        ? ` They are ${place} ${range.by}, as when a producer is killed with records in its buffer, or its buffer overflows.`
        : "";
      const detail = `Neither among all that the topic retains nor in the ${scope.index ? "index" : "table"}: ${listed(ids, 10)}.${pattern}${fresh}`;
      const nextStep = range ? `${CHECK_PRODUCER} ${FLUSH_PRODUCER}` : CHECK_PRODUCER;
      return { ...base, summary, detail, nextStep, evidence: evidenceOf(facts.upstreamIds, facts.upstreamCount) };
    }
    return {
      ...base,
      certainty: "inferred",
      summary,
      detail: `Upstream counts ${formatCount(valueOf(facts.upstreamCount) ?? 0)} and the topic has ${formatCount(inKafka(investigated))} in the window. A count cannot say which are missing. Check that upstream counted the same window.${fresh}`,
      nextStep: `Run again with a list of ids to name them. ${CHECK_PRODUCER}`,
      evidence: evidenceOf(facts.upstreamCount, facts.bounds),
    };
  },
};

const surplus: Rule = {
  id: "upstream.surplus",
  meaning:
    "The topic has more records than upstream counts. It cannot tell whether the surplus hides records that never arrived.",
  check: (investigated) => {
    const { scope, facts } = investigated;
    const extra = inKafka(investigated) - (valueOf(facts.upstreamCount) ?? 0);
    // A list may be of only the ids in question, but an empty one checks nothing.
    const compared = scope.upstream === "count" || (scope.upstream === "ids" && valueOf(facts.upstreamCount) === 0);
    if (!compared || !facts.upstreamCount.ok || extra <= 0) return null;
    return {
      effect: "warning",
      label: `${formatCount(extra)} more than sent`,
      summary: `The topic has ${plural(extra, scope.index ? "row" : "record")} more than upstream counts`,
      detail:
        "Retries, a second producer or a different window can cause that. The surplus could also hide records that never arrived.",
      nextStep:
        scope.upstream === "ids" ? "Check the upstream query and its time zone." : "Run again with a list of ids.",
      evidence: evidenceOf(facts.upstreamCount, facts.bounds),
    };
  },
};

const undecided: Rule = {
  id: "upstream.undecided",
  meaning:
    "Upstream, the topic or the table could not be read in full, an id does not fit its column, or a count may take in records from just after the window.",
  explains: "undecided",
  check: (investigated) => {
    const { scope, facts, incomplete, segments, accounting } = investigated;
    if (scope.upstream === null) return null;
    if (!facts.upstreamCount.ok) return couldNotRead("Upstream", facts.upstreamCount);
    if (!facts.bounds.ok) return couldNotRead("The topic", facts.bounds);
    if (scope.upstream === "ids" && !facts.upstreamIds.ok) return couldNotRead("The records' ids", facts.upstreamIds);
    const ids = scope.upstream === "ids";
    const short = facts.upstreamCount.value - inKafka(investigated);
    if (!ids && !incomplete && short > (accounting?.neverProduced ?? 0)) {
      if (!facts.justAfterWindow.ok) return couldNotRead("The offsets after the window", facts.justAfterWindow);
      return {
        effect: "unknown",
        label: `${formatCount(short)} more than in the window`,
        summary: `Upstream counts ${plural(short, "record")} more than the window has`,
        detail: `${plural(facts.justAfterWindow.value, "record")} reached the topic just after it, and upstream may have counted those.`,
        nextStep: "Run again with a list of ids, which are found wherever they are.",
        evidence: evidenceOf(facts.upstreamCount, facts.bounds, facts.justAfterWindow),
      };
    }
    const open = listedAs(facts, "unfit", "undecided").length;
    const unread = segments.some((segment) => segment.firstMs === null && !segment.logged);
    // Offsets that were not read may be markers.
    if (ids ? open === 0 : !incomplete && !unread) return null;
    const unsearched = valueOf(facts.upstreamIds)?.unsearched;
    return {
      effect: "unknown",
      label: "Could not be compared",
      summary: ids ? `${plural(open, "listed id")} could not be checked` : "The topic's count is not exact",
      detail: ids
        ? `They were not found, which does not show that they were never produced. ${unsearched?.reason ?? "Some records could not be read or have no usable id, or the ids do not fit the column's type."}`
        : "Part of the window could not be read, so its number of records is only an estimate.",
      nextStep:
        unsearched?.remedy ??
        "Check the list against the pipeline's `identity`, and see what the other stages could not read.",
      evidence: evidenceOf(facts.upstreamIds, facts.bounds),
    };
  },
};

const outsideWindow: Rule = {
  id: "upstream.outside-window",
  meaning: "Listed ids were produced outside the window, or are in the table.",
  check: (investigated) => {
    const { scope, facts } = investigated;
    const unaccounted = listedAs(facts, "unaccounted");
    if (unaccounted.length > 0) {
      const timesMs = unaccounted.map(({ record }) => record?.timestampMs ?? null);
      const ids = unaccounted.map(({ shown }) => code(shown));
      const [first, last] = [least(timesMs), greatest(timesMs)].map((ms) => timePhrase(investigated, ms ?? 0, true));
      return {
        effect: "unknown",
        label: `${formatCount(unaccounted.length)} outside the window`,
        summary: `${plural(unaccounted.length, "listed id")} reached Kafka outside the window, and ${agree(unaccounted.length, "was", "were")} not seen in the ${scope.index ? "index" : "table"}`,
        detail: `This run's window does not cover ${listed(ids, 10)}, so it cannot say why.`,
        nextStep: `Do not send them again yet. Run again with a window that holds ${first === last ? first : `${first} to ${last}`}.`,
        evidence: evidenceOf(facts.upstreamIds, facts.upstreamCount),
      };
    }
    const elsewhere = listedAs(facts, "nearby", "table").length;
    if (elsewhere === 0) return null;
    return {
      effect: "warning",
      label: `${formatCount(elsewhere)} outside the window`,
      summary: `${plural(elsewhere, "listed id")} reached Kafka outside the window`,
      detail: "They were produced, but this run's accounting does not cover them.",
      nextStep: "Run again with a wider window.",
      evidence: evidenceOf(facts.upstreamIds, facts.upstreamCount),
    };
  },
};

export const upstreamStage: StageDefinition = {
  id: "upstream",
  rules: [short, surplus, undecided, outsideWindow],
  skipped: ({ scope }) => scope.upstream === null,
  readings: ({ scope, facts }) => (scope.upstream ? [facts.upstreamCount, facts.upstreamIds, facts.bounds] : []),
  describe: (investigated) => {
    const { upstream } = investigated.scope;
    if (!upstream) return { headline: "Not checked", note: "Give a count or ids to check it" };
    const note =
      investigated.accounting && investigated.facts.upstreamCount.ok
        ? `${formatCount(reached(investigated))} reached Kafka`
        : "";
    return { headline: `${formatCount(valueOf(investigated.facts.upstreamCount) ?? 0)} sent`, note };
  },
};
