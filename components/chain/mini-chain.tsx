import type { ReactNode } from "react";
import { TONE_WASH } from "@/components/ui/tone";
import { STATUS_LOOKS } from "@/components/verdict/badges";
import { STAGE_LABELS, STATUS_LABELS, type StageId, type Status } from "@/lib/model/stage";

export function MiniChain({ stages }: { stages: { id: StageId; status: Status }[] }): ReactNode {
  return (
    <ol aria-label="Stages" className="flex flex-wrap gap-1">
      {stages.map(({ id, status }) => {
        const { tone, icon: Icon } = STATUS_LOOKS[status];
        return (
          <li
            key={id}
            className={`flex items-center gap-1 rounded-md px-1.5 py-0.5 text-[11px] font-medium ${status === "skipped" ? "text-muted inset-ring-line inset-ring" : TONE_WASH[tone]}`}
          >
            <Icon aria-hidden strokeWidth={2.75} className="size-3" />
            {STAGE_LABELS[id].name}
            <span className="sr-only">: {STATUS_LABELS[status]}</span>
          </li>
        );
      })}
    </ol>
  );
}
