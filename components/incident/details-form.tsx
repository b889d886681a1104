import { useEffect, useRef, useState, type ReactNode } from "react";
import { ApiError } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { changeIncident, type IncidentChange } from "@/components/api/incidents";
import { useChange } from "@/components/api/queries";
import { useZone } from "@/components/shell/preferences";
import { Button } from "@/components/ui/button";
import { TextField } from "@/components/ui/fields";
import { Segmented } from "@/components/ui/segmented";
import { INCIDENT_STATUS_LABELS, INCIDENT_STATUSES } from "@/lib/model/briefing";
import type { IncidentHeader } from "@/lib/model/incident";
import { dayIn, formatInstant } from "@/lib/wording/time";

export type Details = Pick<IncidentHeader, "id" | "title" | "status" | "owner" | "nextUpdateAt">;

const TEXT_FIELDS = ["title", "owner", "nextUpdateAt"] as const;
const STATUSES = INCIDENT_STATUSES.map((value) => ({ value, label: INCIDENT_STATUS_LABELS[value] }));

const asTyped = (at: string, zone: string): string => `${dayIn(at, zone)} ${formatInstant(at, zone).slice(-5)}`;

interface Props {
  incident: Details;
  timezone: string;
  onClose: () => void;
}

export function DetailsForm({ incident, timezone, onClose }: Props): ReactNode {
  const zone = useZone(timezone);
  const form = useRef<HTMLFormElement>(null);
  // Only what was touched is sent, so that a colleague's change to another field stands.
  const [edits, setEdits] = useState<IncidentChange>({});
  const save = useChange(() => changeIncident(incident.id, { ...edits, timezone: zone }), onClose);
  const blamed = TEXT_FIELDS.find((name) => save.error instanceof ApiError && save.error.field === name);
  useEffect(() => {
    if (save.error) form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
  }, [save.error]);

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
      value={edits[name] ?? saved}
      onChange={(event) => {
        edit({ [name]: event.target.value });
      }}
    />
  );

  return (
    <form
      ref={form}
      className="flex flex-col gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        save.send();
      }}
    >
      {textField("title", "Title", incident.title)}
      <Segmented
        legend="Status"
        options={STATUSES}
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
        `From now, such as 30m, or a time in ${zone}, such as 09:00. Blank for none.`,
      )}
      {blamed === undefined && <ErrorNotice error={save.error} />}
      <div className="flex justify-end gap-2">
        <Button onClick={onClose}>Cancel</Button>
        <Button type="submit" variant="primary" busy={save.busy}>
          Save
        </Button>
      </div>
    </form>
  );
}
