"use client";

import { Search } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState, useTransition, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { useHydrated } from "@/components/ui/use-hydrated";
import { INCIDENT_STATUS_LABELS, INCIDENT_STATUSES } from "@/lib/model/incident-status";
import { incidentsPath, type IncidentFilter } from "./paths";

export function IncidentFilters({ filter, pipelines }: { filter: IncidentFilter; pipelines: string[] }): ReactNode {
  const router = useRouter();
  const hydrated = useHydrated();
  const [loading, startTransition] = useTransition();
  const [draft, setDraft] = useState(filter);
  // The address can also change by a link or the Back button. A `key` would follow it too, but drop the focus.
  const [address, setAddress] = useState(incidentsPath(filter));
  if (address !== incidentsPath(filter)) {
    setAddress(incidentsPath(filter));
    setDraft(filter);
  }

  const apply = (next: IncidentFilter): void => {
    setDraft(next);
    startTransition(() => {
      router.push(incidentsPath({ ...next, search: next.search.trim() }), { scroll: false });
    });
  };
  const offered = filter.pipeline === null || pipelines.includes(filter.pipeline) ? pipelines : [filter.pipeline, ...pipelines];

  return (
    <form
      role="search"
      aria-label="Incidents"
      onSubmit={(event) => {
        event.preventDefault();
        apply(draft);
      }}
    >
      <fieldset disabled={!hydrated} className="grid min-w-0 grid-cols-2 gap-3 md:grid-cols-[minmax(0,1fr)_11rem_14rem]">
        <div className="max-md:col-span-2">
          <Field label="Search">
            {(control) => (
              <div className="flex items-center gap-2">
                <input
                  {...control}
                  type="search"
                  value={draft.search}
                  placeholder="Title, owner, pipeline or note"
                  onChange={(event) => {
                    setDraft({ ...draft, search: event.target.value });
                  }}
                  className="control h-9"
                />
                <Button type="submit" icon={Search} busy={loading}>
                  Search
                </Button>
              </div>
            )}
          </Field>
        </div>
        <Field label="Status">
          {(control) => (
            <select
              {...control}
              value={draft.status ?? ""}
              onChange={({ target }) => {
                apply({ ...draft, status: INCIDENT_STATUSES.find((status) => status === target.value) ?? null });
              }}
              className="control h-9 py-0"
            >
              <option value="">Any status</option>
              {INCIDENT_STATUSES.map((status) => (
                <option key={status} value={status}>
                  {INCIDENT_STATUS_LABELS[status]}
                </option>
              ))}
            </select>
          )}
        </Field>
        <Field label="Pipeline">
          {(control) => (
            <select
              {...control}
              value={draft.pipeline ?? ""}
              onChange={({ target }) => {
                apply({ ...draft, pipeline: target.value || null });
              }}
              className="control h-9 py-0"
            >
              <option value="">Any pipeline</option>
              {offered.map((pipeline) => (
                <option key={pipeline} value={pipeline}>
                  {pipeline}
                </option>
              ))}
            </select>
          )}
        </Field>
      </fieldset>
    </form>
  );
}
