import {
  Check,
  MessageSquare,
  Pencil,
  Play,
  ScanSearch,
  Siren,
  TriangleAlert,
  Users,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import { DeleteNoteButton } from "@/components/api/confirm";
import { FoldedText } from "@/components/briefing/folded-text";
import { runPath } from "@/components/shell/paths";
import { Time } from "@/components/shell/time";
import { Badge } from "@/components/ui/badge";
import { Card, CardHeading } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Prose } from "@/components/ui/prose";
import { TONE_WASH, type Tone } from "@/components/ui/tone";
import type { Incident, TimelineEntry } from "@/lib/model/incident";
import { NoteForm } from "./note-form";

const LOOKS: Record<TimelineEntry["kind"], { label: string; icon: LucideIcon; tone: Tone }> = {
  "first-loss": { label: "First loss", icon: TriangleAlert, tone: "bad" },
  detection: { label: "Detection", icon: ScanSearch, tone: "warn" },
  run: { label: "Run", icon: Play, tone: "neutral" },
  repair: { label: "Repair", icon: Check, tone: "good" },
  opened: { label: "Opened", icon: Siren, tone: "neutral" },
  change: { label: "Change", icon: Pencil, tone: "neutral" },
  note: { label: "Note", icon: MessageSquare, tone: "info" },
};

const SHORT_NOTE = { characters: 600, lines: 8 };
const PRINTED_WHOLE = "print:[&_details::details-content]:[content-visibility:visible] print:[&_summary]:hidden";

interface Props {
  incident: Incident;
  mayChange: boolean;
}

export function TimelineCard({ incident, mayChange }: Props): ReactNode {
  return (
    <Card aria-label="Timeline">
      <CardHeading aside="Oldest first">Timeline</CardHeading>
      <ol>
        {incident.timeline.map((entry) => (
          <Entry
            key={entry.event?.id ?? `${entry.kind}/${entry.runId ?? ""}`}
            entry={entry}
            incident={incident}
            mayChange={mayChange}
          />
        ))}
      </ol>
      {mayChange && <NoteForm incidentId={incident.id} />}
    </Card>
  );
}

function Entry({ entry, incident, mayChange }: Props & { entry: TimelineEntry }): ReactNode {
  const { kind, at, text, runId, event } = entry;
  const { label, icon: Icon, tone } = LOOKS[kind];
  const note = kind === "note" ? event : null;
  return (
    <li className="before:bg-line relative flex gap-3 pb-4 before:absolute before:top-7 before:bottom-0 before:left-3.5 before:w-px last:pb-0 last:before:hidden">
      <span className={`grid size-7 shrink-0 place-items-center rounded-full ${TONE_WASH[tone]}`}>
        <Icon aria-hidden className="size-3.5" />
      </span>
      <div className="min-w-0 flex-1 pt-1 wrap-anywhere">
        <div className="text-muted flex flex-wrap items-center gap-x-2 gap-y-1 text-xs">
          <h3 className="text-ink text-sm font-semibold">{label}</h3>
          <span>
            <Time at={at} zone={incident.briefing.timezone} seconds />
            {event && ` · ${event.author}`}
          </span>
          {note?.audience === "everyone" && (
            <Badge tone="info" icon={Users}>
              For everyone
            </Badge>
          )}
          {note && mayChange && <DeleteNoteButton incidentId={incident.id} noteId={note.id} />}
        </div>
        {note && (
          <div className={`bg-sunken mt-1.5 rounded-lg px-3 py-2 ${PRINTED_WHOLE}`}>
            <FoldedText text={text} most={SHORT_NOTE} />
          </div>
        )}
        {kind === "change" && <p className="text-muted mt-0.5">{text}</p>}
        {runId !== null && (
          <p className="mt-0.5">
            <Link href={runPath(runId)} className="link">
              <Prose text={text} />
            </Link>
          </p>
        )}
      </div>
    </li>
  );
}
