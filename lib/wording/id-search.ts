import { groupBy, sumOf } from "@/lib/model/grouping";
import type { FoundId, IdSearchResult } from "@/lib/model/id-search";
import { formatCount, listed, plural } from "./count";

/** How far a search has got. */
export function describeReach({ searched }: Pick<IdSearchResult, "searched">): string {
  const [all, lookedUp] = [searched.length, searched.filter(({ step }) => step !== "tables").length];
  if (lookedUp < all) return `Looked in the tables of ${formatCount(lookedUp)} of ${plural(all, "pipeline")}.`;
  if (searched.some(({ step }) => step === "way")) return "A record was found, and its way is not checked yet.";
  const [scanned, retained] = [sumOf(searched, (one) => one.scanned), sumOf(searched, (one) => one.retained)];
  return `Looked in the tables of ${plural(all, "pipeline")}, and at ${formatCount(scanned)} of the ${plural(retained, "record")} in Kafka.`;
}

const ANSWERS: Record<FoundId["bucket"], string> = {
  present: "Arrived",
  pending: "On its way",
  deadLettered: "Dead-lettered",
  misplaced: "Under another time",
  byDesign: "No row expected",
  removed: "Deleted",
  lost: "Lost",
  neverProduced: "Not found",
  unknown: "Unknown",
};

export function describeAnswer({ bucket, isWrong, way }: FoundId): string {
  if (bucket !== "present") return ANSWERS[bucket];
  if (isWrong) return "Arrived, but wrong";
  const reached = way.flatMap(({ name, state }) => (state === "passed" ? name : []));
  return way.some(({ name, state }) => state === "left-out" && !reached.includes(name))
    ? "Arrived, and left out by a view"
    : ANSWERS.present;
}

/** Each reason why a search may have missed something, with the pipelines that it holds for. */
export const describeGaps = ({ searched }: Pick<IdSearchResult, "searched">): string[] =>
  [
    ...groupBy(
      searched.flatMap(({ pipeline, gaps }) => gaps.map((gap) => ({ pipeline, gap }))),
      ({ gap }) => gap,
    ),
  ].map(
    ([gap, own]) =>
      `${listed(
        own.map(({ pipeline }) => pipeline),
        4,
      )}: ${gap}`,
  );
