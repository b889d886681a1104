import { JOURNEY_GROUPS, type JourneyFilter } from "@/lib/model/journey-page";
import { ServiceError } from "@/lib/service/errors";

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
