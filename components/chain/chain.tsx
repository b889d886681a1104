import { ArrowRight, CornerDownRight, Info, LoaderCircle, Minus } from "lucide-react";
import type { CSSProperties, ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Paragraph, Prose } from "@/components/ui/prose";
import { TONE_FILL, TONE_WASH } from "@/components/ui/tone";
import { STATUS_LOOKS, StatusBadge } from "@/components/verdict/badges";
import {
  isHop,
  labelOf,
  STATUS_LABELS,
  STATUSES_BY_GRAVITY,
  type Finding,
  type Stage,
  type StageId,
  type Status,
} from "@/lib/model/stage";

const GRID = "grid grid-cols-2 gap-2.5 sm:grid-cols-3 lg:grid-cols-[repeat(var(--columns),minmax(0,1fr))] lg:gap-x-6";
const ARROW = "text-neutral absolute top-1/2 -left-4.75 size-3.5 -translate-y-1/2 max-lg:hidden";

interface Link extends Pick<Stage, "id" | "after"> {
  card: ReactNode;
}

/** Each hop to the right of the one that feeds it, and each further branch on a row of its own. */
function laidOut(hops: Link[]): (Link & { row: number; column: number; branches: boolean })[] {
  let row = 1;
  const from = (after: StageId | undefined, column: number): ReturnType<typeof laidOut> =>
    hops
      .filter((hop) => hop.after === after)
      .flatMap((hop, index) => {
        if (index > 0) row++;
        return [{ ...hop, row, column, branches: index > 0 }, ...from(hop.id, column + 1)];
      });
  return from(undefined, 1);
}

/** The stages in the order that a record passes them: rows with arrows where there is room, a grid where not. */
export function Chain({ links }: { links: Link[] }): ReactNode {
  const [fixed, hops] = [links.filter(({ id }) => !isHop(id)), laidOut(links.filter(({ id }) => isHop(id)))];
  const columnsOf = (count: number) => ({ "--columns": count }) as CSSProperties;
  return (
    <>
      <ol aria-label="Stages" className={GRID} style={columnsOf(fixed.length)}>
        {fixed.map(({ id, card }, index) => (
          <li key={id} className="relative min-w-0">
            {index > 0 && <ArrowRight aria-hidden className={ARROW} />}
            {card}
          </li>
        ))}
      </ol>
      {hops.length > 0 && (
        <section className="flex flex-col gap-2">
          <h2 className="text-muted text-xs font-semibold">From table to table in ClickHouse</h2>
          <ol aria-label="Views" className={GRID} style={columnsOf(Math.max(4, ...hops.map(({ column }) => column)))}>
            {hops.map(({ id, card, row, column, branches }) => {
              const Arrow = branches ? CornerDownRight : ArrowRight;
              return (
                <li
                  key={id}
                  className="relative min-w-0 lg:[grid-area:var(--place)]"
                  style={{ "--place": `${row} / ${column}` } as CSSProperties}
                >
                  {column > 1 && <Arrow aria-hidden className={ARROW} />}
                  {card}
                </li>
              );
            })}
          </ol>
        </section>
      )}
    </>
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
        <span className="font-semibold">{labelOf(stage ?? { id }).name}</span>{" "}
        {stage ? (
          <StatusBadge status={stage.status} />
        ) : (
          <Badge tone={running ? "info" : "neutral"} icon={running ? LoaderCircle : Minus} spin={running}>
            {running ? "Checking" : "Not checked"}
          </Badge>
        )}
      </div>
      {stage && <Paragraph className="text-[13px] leading-snug font-medium" text={stage.headline} />}
      <Paragraph className="text-muted mt-0.5 text-xs" text={stage ? stage.note : labelOf({ id }).question} />
    </div>
  );
}

/** The worst hop stands for all of them. */
export function MiniChain({ stages }: { stages: { id: StageId; status: Status }[] }): ReactNode {
  const [worst] = STATUSES_BY_GRAVITY.flatMap((status) =>
    stages.filter((stage) => isHop(stage.id) && stage.status === status),
  );
  return (
    <ol aria-label="Stages" className="flex flex-wrap gap-1">
      {stages
        .filter((stage) => !isHop(stage.id) || stage === worst)
        .map(({ id, status }) => {
          const { tone, icon: Icon } = STATUS_LOOKS[status];
          return (
            <li
              key={id}
              className={`flex items-center gap-1 rounded-md px-1.5 py-0.5 text-[11px] font-medium ${status === "skipped" ? "text-muted inset-ring-line inset-ring" : TONE_WASH[tone]}`}
            >
              <Icon aria-hidden strokeWidth={2.75} className="size-3" />
              {labelOf({ id }).name}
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
