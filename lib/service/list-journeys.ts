import { type JourneyPage, pageOfJourneys } from "@/lib/model/journey-page";
import { requireDetail } from "./access";
import type { ServiceContext } from "./context";
import { ServiceError } from "./errors";
import { getRunWith } from "./get-run-with";
import { parseJourneyFilter, type TypedJourneyFilter } from "./journey-filter";

const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 1000;

export interface JourneyQuery extends TypedJourneyFilter {
  page?: number;
  limit?: number;
}

/** One page of a run's traced ids, trouble first. */
export async function listJourneys(ctx: ServiceContext, id: string, query: JourneyQuery = {}): Promise<JourneyPage> {
  await requireDetail(ctx, { kind: "run", id });
  const { page = 1, limit = DEFAULT_LIMIT } = query;
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT) {
    throw new ServiceError("invalid", `The limit must be a whole number from 1 to ${MAX_LIMIT}.`, "limit");
  }
  if (!Number.isSafeInteger(page) || page < 1) {
    throw new ServiceError("invalid", "The page must be a whole number from 1.", "page");
  }
  const filter = parseJourneyFilter(query);
  return pageOfJourneys((await getRunWith(ctx, id, "journeys")).journeys, { ...filter, page, limit });
}
