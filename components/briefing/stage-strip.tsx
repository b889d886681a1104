import type { ReactNode } from "react";
import { TONE_WASH } from "@/components/ui/tone";
import { STATUS_LOOKS } from "@/components/verdict/badges";
import type { Briefing } from "@/lib/model/briefing";
import type { StageId, Status } from "@/lib/model/stage";
import { STANDING_LOOKS } from "./standing-badge";

const NAMES: Record<StageId, string> = {
  upstream: "Sender",
  kafka: "Queue",
  mirror: "Copy",
  index: "Search",
  connector: "Loader",
  consumer: "Loader",
  offsets: "Progress",
  insert: "Saving",
  partition: "Stored",
};

const STATES: Record<Status, string> = {
  ok: "Fine",
  warning: "Warning",
  failing: "Fault",
  unknown: "Unknown",
  skipped: "No check",
};

export function StageStrip({ stages, standing }: Pick<Briefing, "stages" | "standing">): ReactNode {
  // A row of ticks would outshout a standing such as "Repair not confirmed".
  const allFine = stages.every(({ status }) => status === "ok" || status === "skipped");
  if (stages.length === 0 || (allFine && STANDING_LOOKS[standing].tone !== "good")) return null;
  return (
    <ol
      aria-label="Each step on the way"
      className="bg-card grid auto-cols-fr grid-flow-col gap-1 rounded-xl border p-2 text-center sm:gap-2 sm:p-4"
    >
      {stages.map(({ id, status }) => {
        const { tone, icon: Icon } = STATUS_LOOKS[status];
        return (
          <li key={id} className="flex min-w-0 flex-col items-center text-[11px] leading-4 sm:text-sm">
            <span className={`mb-1 flex h-6 w-full items-center justify-center rounded-full sm:h-7 ${TONE_WASH[tone]}`}>
              <Icon aria-hidden strokeWidth={2.75} className="size-3.5" />
            </span>
            <span className="font-medium">{NAMES[id]}</span>{" "}
            <span className="text-muted sm:text-xs">{STATES[status]}</span>
          </li>
        );
      })}
    </ol>
  );
}
