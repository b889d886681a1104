import {
  DEFAULT_JOURNEY_LIMIT,
  JOURNEY_COLUMNS,
  JOURNEY_GROUPS,
  MAX_JOURNEY_LIMIT,
  pageOfJourneys,
  type JourneyFilter,
  type JourneyPage,
  type JourneySort,
} from "@/lib/model/journey-page";
import { requireDetail } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { getRunWith } from "@/lib/service/get-run";

export interface TypedJourneyFilter {
  bucket?: string;
  search?: string;
}

export function parseJourneyFilter({ bucket, search = "" }: TypedJourneyFilter): JourneyFilter {
  const group = JOURNEY_GROUPS.find((name) => name === bucket) ?? null;
  if (bucket && !group) {
    throw new ServiceError("invalid", `The bucket must be one of ${JOURNEY_GROUPS.join(", ")}.`, "bucket");
  }
  return { bucket: group, search: search.trim() };
}

export interface JourneyQuery extends TypedJourneyFilter {
  page?: number;
  limit?: number;
  sort?: string;
  order?: string;
}

/** One page of a run's traced ids, trouble first unless the query sorts them. */
export async function listJourneys(ctx: ServiceContext, id: string, query: JourneyQuery = {}): Promise<JourneyPage> {
  await requireDetail(ctx, { kind: "run", id });
  const { page = 1, limit = DEFAULT_JOURNEY_LIMIT } = query;
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_JOURNEY_LIMIT) {
    throw new ServiceError("invalid", `The limit must be a whole number from 1 to ${MAX_JOURNEY_LIMIT}.`, "limit");
  }
  if (!Number.isSafeInteger(page) || page < 1) {
    throw new ServiceError("invalid", "The page must be a whole number from 1.", "page");
  }
  const filter = { ...parseJourneyFilter(query), sort: parseSort(query) };
  return pageOfJourneys((await getRunWith(ctx, id, "journeys")).journeys, { ...filter, page, limit });
}

function parseSort({ sort, order = "asc" }: JourneyQuery): JourneySort | null {
  if (order !== "asc" && order !== "desc") throw new ServiceError("invalid", "The order must be asc or desc.", "order");
  if (!sort) return null;
  const column = JOURNEY_COLUMNS.find((name) => name === sort);
  if (column) return { column, order };
  throw new ServiceError("invalid", `The sort must be one of ${JOURNEY_COLUMNS.join(", ")}.`, "sort");
}
