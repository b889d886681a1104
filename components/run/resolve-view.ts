import {
  DEFAULT_JOURNEY_LIMIT,
  JOURNEY_COLUMNS,
  JOURNEY_GROUPS,
  pageOfJourneys,
  type JourneySort,
} from "@/lib/model/journey-page";
import type { Run } from "@/lib/model/run";
import type { Query } from "../shell/paths";
import type { RunView } from "./views";

/** What the address selects. A value that the run does not have falls back, so a mangled link still opens. */
export function resolveView({ plan, triage, journeys }: Run, query: Query): RunView {
  const first = (name: string): string => [query[name]].flat()[0] ?? "";
  const name = first("view");
  if (name === "plan" && plan) return { name, plan };
  if (name === "dead-letters" && triage) return { name, triage };
  if (name !== "ids" || !journeys) return { name: "diagnosis" };

  const bucket = JOURNEY_GROUPS.find((group) => group === first("bucket")) ?? null;
  const column = JOURNEY_COLUMNS.find((id) => id === first("sort"));
  const sort: JourneySort | null = column ? { column, order: first("order") === "desc" ? "desc" : "asc" } : null;
  const filter = { bucket, sort, search: first("search").trim(), limit: DEFAULT_JOURNEY_LIMIT };
  const page = pageOfJourneys(journeys, {
    ...filter,
    page: /^[1-9]\d*$/.test(first("page")) ? Number(first("page")) : 1,
  });
  return {
    name,
    sort,
    page: page.page > page.pages ? pageOfJourneys(journeys, { ...filter, page: page.pages }) : page,
  };
}
