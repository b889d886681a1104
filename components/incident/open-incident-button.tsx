"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Siren } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState, type ReactNode } from "react";
import { incidentApiPath, jsonAt, send } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { useSoleMutation } from "@/components/api/queries";
import { incidentPath, withQuery } from "@/components/shell/paths";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { bound, TextField } from "@/components/ui/fields";
import { Form } from "@/components/ui/form";
import { IncidentStatusBadge } from "@/components/verdict/badges";
import type { Incident, IncidentSummary } from "@/lib/model/incident";
import { listed } from "@/lib/wording/count";

const OFFERED = 5;

export function OpenIncidentButton({ runId }: { runId: string }): ReactNode {
  const router = useRouter();
  const [title, setTitle] = useState("");
  const file = useSoleMutation({
    mutationFn: (existing: string | null) =>
      existing === null
        ? send<Incident>("POST", "/api/v1/incidents", { runs: [runId], ...(title.trim() && { title }) })
        : send<Incident>("POST", `${incidentApiPath(existing)}/runs`, { run: runId }),
    onSuccess: ({ id }) => {
      router.push(incidentPath(id));
    },
  });
  const busy = file.isPending || file.isSuccess;
  const fileUnder = (existing: string | null): void => {
    if (!busy) file.mutate(existing);
  };
  return (
    <Dialog
      trigger={<Button icon={Siren} label="Open incident" />}
      title="Open an incident"
      description="It gathers this run, its repeats and your notes under one lasting address."
    >
      <Form
        className="flex flex-col gap-3"
        onSubmit={() => {
          fileUnder(null);
        }}
      >
        <TextField
          label="Title"
          hint="Managers see it. Left blank, it is the pipeline and the window."
          autoComplete="off"
          {...bound(title, setTitle)}
        />
        <ErrorNotice error={file.error} />
        <Button type="submit" variant="primary" busy={busy && file.variables === null}>
          Open incident
        </Button>
      </Form>
      <ExistingIncidents adding={busy ? file.variables : null} onAdd={fileUnder} />
    </Dialog>
  );
}

function ExistingIncidents({ adding, onAdd }: { adding: string | null; onAdd: (id: string) => void }): ReactNode {
  const [search, setSearch] = useState("");
  const path = withQuery("/api/v1/incidents", { search: search.trim(), limit: String(OFFERED) });
  const { data, error, isPlaceholderData } = useQuery({
    ...jsonAt<{ incidents: IncidentSummary[] }>(path),
    select: ({ incidents }) => incidents,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const noneExists = data?.length === 0 && search === "" && !isPlaceholderData;
  if (noneExists || (!data && !error && search === "")) return null;
  return (
    <div className="flex flex-col gap-2 border-t pt-4">
      <TextField
        label="Or add the run to an existing one"
        type="search"
        placeholder="Search incidents"
        {...bound(search, setSearch)}
      />
      <ErrorNotice error={error} />
      {data?.length === 0 && <p className="text-muted">No incident matches. Try fewer words.</p>}
      <ul aria-label="Existing incidents" className="divide-y">
        {data?.map(({ id, title, status, pipelines }) => (
          <li key={id} className="flex items-center justify-between gap-3 py-2 last:pb-0">
            <div className="min-w-0 wrap-anywhere">
              <p className="font-medium">{title}</p>
              <p className="text-muted mt-1 flex flex-wrap items-center gap-2 text-xs">
                <IncidentStatusBadge status={status} />
                {listed(pipelines, 3)}
              </p>
            </div>
            <Button
              aria-label={`Add to ${title}`}
              busy={adding === id}
              onClick={() => {
                onAdd(id);
              }}
            >
              Add
            </Button>
          </li>
        ))}
      </ul>
    </div>
  );
}
