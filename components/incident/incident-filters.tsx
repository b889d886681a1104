"use client";

import { Search } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState, useTransition, type ReactNode } from "react";
import { incidentsPath, type IncidentFilter } from "@/components/shell/paths";
import { Button } from "@/components/ui/button";
import { SelectField, TextField } from "@/components/ui/fields";
import { Form } from "@/components/ui/form";
import { useHydrated } from "@/components/ui/hooks";
import { INCIDENT_STATUS_LABELS, INCIDENT_STATUSES } from "@/lib/model/briefing";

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
  const offered =
    filter.pipeline === null || pipelines.includes(filter.pipeline) ? pipelines : [filter.pipeline, ...pipelines];

  return (
    <Form
      role="search"
      aria-label="Incidents"
      onSubmit={() => {
        apply(draft);
      }}
    >
      <fieldset
        disabled={!hydrated}
        className="grid min-w-0 grid-cols-2 gap-3 md:grid-cols-[minmax(0,1fr)_11rem_14rem]"
      >
        <div className="flex items-end gap-2 max-md:col-span-2">
          <div className="min-w-0 flex-1">
            <TextField
              label="Search"
              type="search"
              value={draft.search}
              placeholder="Title, owner or note"
              onChange={(event) => {
                setDraft({ ...draft, search: event.target.value });
              }}
              className="h-9"
            />
          </div>
          <Button type="submit" icon={Search} busy={loading}>
            Search
          </Button>
        </div>
        <SelectField
          label="Status"
          options={{ "": "Any status", ...INCIDENT_STATUS_LABELS }}
          value={draft.status ?? ""}
          onChange={({ target }) => {
            apply({ ...draft, status: INCIDENT_STATUSES.find((status) => status === target.value) ?? null });
          }}
          className="h-9 py-0"
        />
        <SelectField
          label="Pipeline"
          options={[["", "Any pipeline"], ...offered.map((id): [string, string] => [id, id])]}
          value={draft.pipeline ?? ""}
          onChange={({ target }) => {
            apply({ ...draft, pipeline: target.value || null });
          }}
          className="h-9 py-0"
        />
      </fieldset>
    </Form>
  );
}
