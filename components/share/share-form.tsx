import { Link2 } from "lucide-react";
import { useId, useState, type ReactNode } from "react";
import { ErrorNotice } from "@/components/api/error-notice";
import type { ShareRequest } from "@/components/api/shares";
import { Button } from "@/components/ui/button";
import { SelectField, TextField } from "@/components/ui/fields";
import { AUDIENCE_LABELS, audienceSchema, type Audience, type Subject } from "@/lib/model/share";

const SEES: Record<Subject["kind"], Record<Audience, string>> = {
  run: {
    manager: "One screen in plain words. No records, ids, SQL or error text.",
    engineer: "The whole run, read-only: records, ids, SQL, error text and downloads.",
  },
  incident: {
    manager: "One screen in plain words, with the notes for everyone. No records, ids, SQL or error text.",
    engineer: "All notes and all runs, read-only: records, ids, SQL, error text and downloads.",
  },
};

const LIVES = [
  { value: "1h", label: "In 1 hour" },
  { value: "1d", label: "In 1 day" },
  { value: "7d", label: "In 7 days" },
  { value: "30d", label: "In 30 days" },
  { value: "never", label: "Never" },
];

interface Props {
  kind: Subject["kind"];
  busy: boolean;
  error: Error | null;
  onSubmit: (request: ShareRequest) => void;
}

export function ShareForm({ kind, busy, error, onSubmit }: Props): ReactNode {
  const group = useId();
  const [draft, setDraft] = useState<ShareRequest>({ audience: "manager", expiresIn: "7d", label: "" });
  return (
    <form
      className="flex flex-col gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) onSubmit(draft);
      }}
    >
      <fieldset className="flex min-w-0 flex-col gap-2">
        <legend className="mb-1.5 font-medium">Who is it for?</legend>
        {audienceSchema.options.map((audience) => (
          <label
            key={audience}
            className="has-checked:border-ink hover:bg-sunken flex cursor-pointer gap-3 rounded-lg border px-3 py-2.5"
          >
            <input
              type="radio"
              name={group}
              checked={draft.audience === audience}
              onChange={() => {
                setDraft({ ...draft, audience });
              }}
              className="accent-ink mt-0.5 size-4 shrink-0"
            />
            <span>
              <span className="block font-semibold">{AUDIENCE_LABELS[audience]}</span>{" "}
              <span className="text-muted block">{SEES[kind][audience]}</span>
            </span>
          </label>
        ))}
      </fieldset>
      <div className="grid grid-cols-[minmax(0,1fr)_8.5rem] gap-3">
        <TextField
          label="Label"
          hint="Optional, for your list."
          autoComplete="off"
          placeholder="Who gets it"
          value={draft.label}
          onChange={(event) => {
            setDraft({ ...draft, label: event.target.value });
          }}
        />
        <SelectField
          label="Expires"
          options={LIVES}
          value={draft.expiresIn}
          onChange={(event) => {
            setDraft({ ...draft, expiresIn: event.target.value });
          }}
        />
      </div>
      <ErrorNotice error={error} />
      <Button type="submit" variant="primary" icon={Link2} busy={busy}>
        Create link
      </Button>
    </form>
  );
}
