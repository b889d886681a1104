import { viewPath } from "@/components/run/views";
import type { JourneyFilter, JourneySort } from "@/lib/model/journey";

type Selection = JourneyFilter & { sort: JourneySort | null };

/** The page and the API take the same parameters. */
export function journeysQuery({ bucket, search, sort }: Selection): Record<string, string | null> {
  return { bucket, search, sort: sort?.column ?? null, order: sort?.order === "desc" ? "desc" : null };
}

export function journeysPath(runId: string, selection: Selection): string {
  return viewPath(runId, "ids", journeysQuery(selection));
}
