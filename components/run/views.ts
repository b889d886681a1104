import { runPath, withQuery } from "@/components/shell/paths";
import type { JourneyFilter, JourneySort } from "@/lib/model/journey";

/** What shows under the verdict of a finished run. */
export type RunView = "diagnosis" | "plan" | "dead-letters" | "ids";

export function viewPath(id: string, view: RunView, query: Record<string, string | null> = {}): string {
  return withQuery(runPath(id), { view: view === "diagnosis" ? null : view, ...query });
}

type Selection = JourneyFilter & { sort: JourneySort | null };

/** The page and the API take the same parameters. */
export function journeysQuery({ bucket, search, sort }: Selection): Record<string, string | null> {
  return { bucket, search, sort: sort?.column ?? null, order: sort?.order === "desc" ? "desc" : null };
}

export function journeysPath(runId: string, selection: Selection): string {
  return viewPath(runId, "ids", journeysQuery(selection));
}
