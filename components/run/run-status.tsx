import { Ban, CassetteTape, LoaderCircle, TriangleAlert, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import type { RunStatus } from "@/lib/model/run-state";

export type UnfinishedStatus = Exclude<RunStatus, "finished">;

export const RUN_STATUS_LABELS: Record<UnfinishedStatus, string> = {
  running: "Running",
  cancelled: "Cancelled",
  interrupted: "Interrupted",
  failed: "Run failed",
};

const LOOKS = {
  running: { tone: "info", icon: LoaderCircle, spin: true },
  cancelled: { tone: "neutral", icon: Ban },
  interrupted: { tone: "warn", icon: Unplug },
  failed: { tone: "bad", icon: TriangleAlert },
} as const;

export function RunStatusBadge({ status }: { status: UnfinishedStatus }): ReactNode {
  return <Badge {...LOOKS[status]}>{RUN_STATUS_LABELS[status]}</Badge>;
}

export function RecordedBadge(): ReactNode {
  return (
    <Badge tone="info" icon={CassetteTape}>
      Recorded
    </Badge>
  );
}
