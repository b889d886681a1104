import { ArrowRight, Info, LoaderCircle, Minus } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Paragraph, Prose } from "@/components/ui/prose";
import { TONE_FILL, TONE_WASH } from "@/components/ui/tone";
import { STATUS_LOOKS, StatusBadge } from "@/components/verdict/badges";
import { STAGE_LABELS, STATUS_LABELS, type Finding, type Stage, type StageId, type Status } from "@/lib/model/stage";

/** The stages in the order that a record passes them: one row with arrows where there is room, a grid where not. */
export function Chain({ children }: { children: ReactNode[] }): ReactNode {
  return (
    <ol
      aria-label="Stages"
      className="grid grid-cols-2 gap-2.5 sm:grid-cols-3 lg:auto-cols-fr lg:grid-flow-col lg:grid-cols-none lg:gap-6"
    >
      {children.map((card, index) => (
        <li key={index} className="group/item relative min-w-0">
          {card}
          <ArrowRight
            aria-hidden
            className="text-neutral absolute top-1/2 -right-4.75 size-3.5 -translate-y-1/2 group-last/item:hidden max-lg:hidden"
          />
        </li>
      ))}
    </ol>
  );
}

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
      {stage && <Paragraph className="text-[13px] leading-snug font-medium" text={stage.headline} />}
      <Paragraph className="text-muted mt-0.5 text-xs" text={stage ? stage.note : STAGE_LABELS[id].question} />
    </div>
  );
}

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

const CERTAINTY_LABELS = { proven: "Proven", inferred: "Inferred" };
const WHEN_LABELS = { window: "In the window", now: "Now, at the time of the run" };

/** `children` are the links to its evidence, which only a finished run has. */
export function FindingItem({ finding, children }: { finding: Finding; children?: ReactNode }): ReactNode {
  const qualifiers = [finding.certainty && CERTAINTY_LABELS[finding.certainty], WHEN_LABELS[finding.when]];
  return (
    <li className="flex flex-col gap-1.5 border-t py-3.5 wrap-anywhere last:pb-0">
      <div className="text-muted flex flex-wrap items-center gap-x-2 gap-y-1 text-xs">
        {finding.effect === "info" ? (
          <Badge tone="info" icon={Info}>
            Note
          </Badge>
        ) : (
          <StatusBadge status={finding.effect} />
        )}
        <span>{qualifiers.filter(Boolean).join(" · ")}</span>
        <code className="ml-auto text-[11px] max-sm:hidden">{finding.rule}</code>
      </div>
      <h3 className="font-semibold">
        <Prose text={finding.summary} />
      </h3>
      <Paragraph className="text-muted whitespace-pre-line empty:hidden" text={finding.detail} />
      {finding.nextStep && (
        <p className="bg-sunken my-0.5 rounded-lg px-3 py-2 whitespace-pre-line">
          <strong className="font-semibold">Next step. </strong>
          <Prose text={finding.nextStep} />
        </p>
      )}
      {children}
    </li>
  );
}
