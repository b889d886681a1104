"use client";

import { Pencil } from "lucide-react";
import { useState, type ReactNode } from "react";
import { ApiError, incidentApiPath, send } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { useChange } from "@/components/api/queries";
import { useZone } from "@/components/shell/preferences";
import { Time } from "@/components/shell/time";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { bound, TextField } from "@/components/ui/fields";
import { Form } from "@/components/ui/form";
import { Segmented } from "@/components/ui/segmented";
import { INCIDENT_STATUS_LABELS } from "@/lib/model/briefing";
import type { IncidentHeader } from "@/lib/model/incident";
import { dayIn, formatInstant } from "@/lib/wording/time";

interface Props {
  incident: Details;
  timezone: string;
  mayChange: boolean;
}

export function DetailsCard({ incident, timezone, mayChange }: Props): ReactNode {
  const [mode, setMode] = useState<"reading" | "editing" | "edited">("reading");
  const { status, owner, nextUpdateAt } = incident;
  return (
    <Card aria-label="Details">
      <div className="mb-4 flex items-center justify-between gap-4">
        <h2 className="text-base font-semibold">Details</h2>
        {mayChange && mode !== "editing" && (
          <div className="-my-1.5 print:hidden">
            <Button
              icon={Pencil}
              autoFocus={mode === "edited"}
              onClick={() => {
                setMode("editing");
              }}
            >
              Edit
            </Button>
          </div>
        )}
      </div>
      {mode === "editing" ? (
        <DetailsForm
          incident={incident}
          timezone={timezone}
          onClose={() => {
            setMode("edited");
          }}
        />
      ) : (
        <dl className="[&_dt]:text-muted grid grid-cols-[auto_minmax(0,1fr)] gap-x-6 gap-y-2 wrap-anywhere">
          <dt>Status</dt>
          <dd>{INCIDENT_STATUS_LABELS[status]}</dd>
          <dt>Owner</dt>
          <dd>{owner ?? "Nobody yet"}</dd>
          <dt>Next update</dt>
          <dd>{nextUpdateAt === null ? "Not set" : <Time at={nextUpdateAt} zone={timezone} />}</dd>
        </dl>
      )}
      {mayChange && (
        <p className="text-muted mt-3 border-t pt-3 text-xs">Managers see the title, status, owner and next update.</p>
      )}
    </Card>
  );
}

type Details = Pick<IncidentHeader, "id" | "title" | "status" | "owner" | "nextUpdateAt">;

const TEXT_FIELDS = ["title", "owner", "nextUpdateAt"] as const;
/** A field that is left out stays as it is, and a blank clears the owner or the next update. */
type IncidentChange = Partial<Record<(typeof TEXT_FIELDS)[number], string> & Pick<Details, "status">>;

const asTyped = (at: string, zone: string): string => `${dayIn(at, zone)} ${formatInstant(at, zone).slice(-5)}`;

function DetailsForm({ incident, timezone, onClose }: Omit<Props, "mayChange"> & { onClose: () => void }): ReactNode {
  const zone = useZone(timezone);
  // Only what was touched is sent, so that a colleague's change to another field stands.
  const [edits, setEdits] = useState<IncidentChange>({});
  const save = useChange(() => send("PATCH", incidentApiPath(incident.id), { ...edits, timezone: zone }), onClose);
  const blamed = TEXT_FIELDS.find((name) => save.error instanceof ApiError && save.error.field === name);

  const edit = (change: IncidentChange): void => {
    setEdits({ ...edits, ...change });
    if (save.error) save.reset();
  };
  const textField = (name: (typeof TEXT_FIELDS)[number], label: string, saved: string, hint?: string): ReactNode => (
    <TextField
      label={label}
      hint={hint}
      error={blamed === name ? save.error?.message : undefined}
      autoFocus={name === "title"}
      autoComplete="off"
      readOnly={save.busy}
      {...bound(edits[name] ?? saved, (text) => {
        edit({ [name]: text });
      })}
    />
  );

  return (
    <Form className="flex flex-col gap-3" error={save.error} onSubmit={save.send}>
      {textField("title", "Title", incident.title)}
      <Segmented
        legend="Status"
        options={INCIDENT_STATUS_LABELS}
        value={edits.status ?? incident.status}
        onChange={(status) => {
          edit({ status });
        }}
      />
      {textField("owner", "Owner", incident.owner ?? "")}
      {textField(
        "nextUpdateAt",
        "Next update",
        incident.nextUpdateAt === null ? "" : asTyped(incident.nextUpdateAt, zone),
        `From now, such as 30m, or a time in ${zone}, such as 9am or 14:00. Blank for none.`,
      )}
      {blamed === undefined && <ErrorNotice error={save.error} />}
      <div className="flex justify-end gap-2">
        <Button onClick={onClose}>Cancel</Button>
        <Button type="submit" variant="primary" busy={save.busy}>
          Save
        </Button>
      </div>
    </Form>
  );
}
