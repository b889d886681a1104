import type { Bucket } from "./accounting";
import type { Journey } from "./journey";

/** The gravest first. `outside` stands for the ids that are in no bucket, having turned up only outside the window. */
export const JOURNEY_GROUPS = [
  "lost",
  "neverProduced",
  "removed",
  "deadLettered",
  "unknown",
  "misplaced",
  "pending",
  "outside",
  "byDesign",
  "present",
] as const satisfies readonly (Bucket | "outside")[];
export type JourneyGroup = (typeof JOURNEY_GROUPS)[number];

export interface JourneyFilter {
  bucket: JourneyGroup | null;
  /** Any part of an id, in either case. Empty matches all. */
  search: string;
}

export interface JourneyPage extends JourneyFilter {
  /** How many ids the run traced. */
  total: number;
  /** Of the ids that match the search, whichever bucket is selected. Groups with none are left out. */
  counts: Partial<Record<JourneyGroup, number>>;
  /** How many match both the search and the bucket. */
  matching: number;
  /** From 1. */
  page: number;
  pages: number;
  limit: number;
  journeys: Journey[];
}

const HARMLESS: readonly JourneyGroup[] = ["outside", "byDesign", "present"];

export function groupOf({ bucket }: Journey): JourneyGroup {
  return bucket ?? "outside";
}

export function hasSurplusRows({ records, rows }: Journey): boolean {
  return rows > Math.max(records, 1);
}

export function isTroubled(journey: Journey): boolean {
  return !HARMLESS.includes(groupOf(journey)) || hasSurplusRows(journey);
}

/** Within a group, the ids stay in the order in which they were listed. */
export function troubleFirst(journeys: readonly Journey[]): Journey[] {
  const rank = (journey: Journey): number =>
    JOURNEY_GROUPS.indexOf(groupOf(journey)) + (isTroubled(journey) ? 0 : JOURNEY_GROUPS.length);
  return journeys
    .map((journey) => ({ journey, rank: rank(journey) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ journey }) => journey);
}

/** Those that match, trouble first. */
export function selectJourneys(journeys: readonly Journey[], { bucket, search }: JourneyFilter): Journey[] {
  const part = search.toLowerCase();
  return troubleFirst(
    journeys.filter(
      (journey) => (bucket === null || groupOf(journey) === bucket) && journey.id.toLowerCase().includes(part),
    ),
  );
}

export function countByGroup(journeys: readonly Journey[]): JourneyPage["counts"] {
  const counts: JourneyPage["counts"] = {};
  for (const group of journeys.map(groupOf)) counts[group] = (counts[group] ?? 0) + 1;
  return counts;
}

/** A page past the end gives no journeys, which is how a script knows to stop. */
export function pageOfJourneys(
  journeys: readonly Journey[],
  { bucket, search, page, limit }: JourneyFilter & { page: number; limit: number },
): JourneyPage {
  const found = selectJourneys(journeys, { bucket: null, search });
  const matching = bucket === null ? found : found.filter((journey) => groupOf(journey) === bucket);
  return {
    bucket,
    search,
    total: journeys.length,
    counts: countByGroup(found),
    matching: matching.length,
    page,
    pages: Math.max(1, Math.ceil(matching.length / limit)),
    limit,
    journeys: matching.slice((page - 1) * limit, page * limit),
  };
}
