import { runPath, withQuery } from "@/components/shell/paths";
import type { JourneyFilter, JourneyPage, JourneySort } from "@/lib/model/journey";
import type { Plan, Triage } from "@/lib/model/plan";

/** What shows under the verdict of a finished run. */
export type RunView =
  | { name: "diagnosis" }
  | { name: "plan"; plan: Plan }
  | { name: "dead-letters"; triage: Triage }
  | { name: "ids"; page: JourneyPage; sort: JourneySort | null };

export function viewPath(id: string, view: RunView["name"], query: Record<string, string | null> = {}): string {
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
