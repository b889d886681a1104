import { CircleCheck, CircleDot, Eye } from "lucide-react";
import type { ReactNode } from "react";
import { INCIDENT_STATUS_LABELS, type IncidentStatus } from "@/lib/model/briefing";

const ICONS = { open: CircleDot, monitoring: Eye, resolved: CircleCheck };

/** Never coloured: the status is what people say, and green is kept for what the runs show. */
export function IncidentStatusBadge({ status }: { status: IncidentStatus }): ReactNode {
  const Icon = ICONS[status];
  return (
    <span className="text-ink inset-ring-line-strong inline-flex shrink-0 items-center gap-1 rounded-full px-2 py-0.5 text-xs font-semibold inset-ring">
      <Icon aria-hidden strokeWidth={2.5} className="size-3" />
      {INCIDENT_STATUS_LABELS[status]}
    </span>
  );
}
