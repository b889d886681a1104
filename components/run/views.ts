import { runPath, withQuery } from "@/components/shell/paths";
import type { JourneyPage, JourneySort } from "@/lib/model/journey";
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
