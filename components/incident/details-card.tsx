"use client";

import { Pencil } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Time } from "@/components/shell/time";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { INCIDENT_STATUS_LABELS } from "@/lib/model/briefing";
import { DetailsForm, type Details } from "./details-form";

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
