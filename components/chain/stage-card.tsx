import { LoaderCircle, Minus } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { TONE_FILL } from "@/components/ui/tone";
import { Prose } from "@/components/ui/prose";
import { STATUS_LOOKS, StatusBadge } from "@/components/verdict/badges";
import { STAGE_LABELS, type Stage, type StageId } from "@/lib/model/stage";

interface Props {
  id: StageId;
  /** Null until the stage has been decided. */
  stage: Stage | null;
  running?: boolean;
}

export function StageCard({ id, stage, running = false }: Props): ReactNode {
  const stripe = stage && stage.status !== "skipped" ? TONE_FILL[STATUS_LOOKS[stage.status].tone] : "bg-line";
  return (
    <div className="bg-card group-hover:border-line-strong relative h-full overflow-hidden rounded-xl border p-3 pt-3.5 wrap-anywhere">
      <div className={`absolute inset-x-0 top-0 h-0.75 ${stripe}`} />
      <div className="mb-2 flex flex-wrap items-start justify-between gap-1 max-sm:flex-col lg:max-xl:flex-col">
        <span className="font-semibold">{STAGE_LABELS[id].name}</span>{" "}
        {stage ? (
          <StatusBadge status={stage.status} />
        ) : (
          <Badge tone={running ? "info" : "neutral"} icon={running ? LoaderCircle : Minus} spin={running}>
            {running ? "Checking" : "Not checked"}
          </Badge>
        )}
      </div>
      {stage && (
        <p className="text-[13px] leading-snug font-medium">
          <Prose text={stage.headline} />
        </p>
      )}
      <p className="text-muted mt-0.5 text-xs">
        <Prose text={stage ? stage.note : STAGE_LABELS[id].question} />
      </p>
    </div>
  );
}
