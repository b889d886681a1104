import { Fragment, type ReactNode } from "react";
import { CitedEvidence } from "@/components/evidence/cited-evidence";
import { TimeWindow } from "@/components/shell/time";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Paragraph, Prose } from "@/components/ui/prose";
import { StatusBadge } from "@/components/verdict/badges";
import { CAUSES, type Cause, type HopFigures, type Reconciliation } from "@/lib/model/reconciliation";
import type { Run } from "@/lib/model/run";
import { formatChange, formatDecimal } from "@/lib/wording/amount";
import { ANSWER_LABELS, describeAsked, describeCause } from "@/lib/wording/reconciliation";

const STATUSES = { agrees: "ok", differs: "failing", unknown: "unknown" } as const;

const LOOKS = {
  fault: { tone: "bad", row: "bg-bad-wash/60 border-l-bad", ink: "text-bad-ink", bar: "bg-bad" },
  unknown: { tone: "warn", row: "bg-warn-wash/60 border-l-warn", ink: "text-warn-ink", bar: "bg-warn" },
  meant: { tone: "neutral", row: "border-l-teal", ink: "", bar: "bg-teal" },
} as const;

const lookOf = ({ kind }: Cause): (typeof LOOKS)[keyof typeof LOOKS] => LOOKS[CAUSES[kind][0]];

/** A ledger: each hop's figures, and between two hops the causes that make up their difference. */
export function NumberCard({ run, reconciliation }: { run: Run; reconciliation: Reconciliation }): ReactNode {
  const { answer, headline, hops, causes, sum: column } = reconciliation;
  const sizeOf = ({ count, sum }: Pick<HopFigures, "count" | "sum">): number => Number(column === null ? count : sum);
  const causesAt = (index: number): Cause[] => causes.filter(({ at }) => index > 0 && at === hops[index]?.name);
  const shortfallsAt = (index: number): Cause[] => causesAt(index).filter((cause) => sizeOf(cause) < 0);
  const widest = Math.max(...hops.map((hop) => Math.abs(sizeOf(hop)))) || 1;
  const share = (figures: Cause | HopFigures): { width: string } => ({
    width: `${(100 * Math.abs(sizeOf(figures))) / widest}%`,
  });
  const cells = ({ count, sum }: Cause | HopFigures, format: (text: string) => string, look: string): ReactNode =>
    [count, ...(column === null ? [] : [sum])].map((figure, index) => (
      <td
        key={index}
        className={`py-2.5 pr-2 pl-3 text-right align-top whitespace-nowrap sm:pl-8 ${figure === null ? "text-muted" : look}`}
      >
        {figure === null ? "–" : format(String(figure))}
      </td>
    ));
  return (
    <Card aria-label="The number">
      <div className="text-muted flex flex-wrap items-center gap-x-3 gap-y-1.5 wrap-anywhere">
        <StatusBadge status={STATUSES[answer]}>{ANSWER_LABELS[answer]}</StatusBadge>
        <span>
          {describeAsked(reconciliation)} · <TimeWindow window={run.window} zone={run.timezone} />
        </span>
      </div>
      <h2 className="mt-2.5 mb-3 text-xl leading-tight font-bold tracking-tight wrap-anywhere sm:text-2xl">
        <Prose text={headline} />
      </h2>
      <table aria-label="Hop by hop" className="w-full tabular-nums">
        <thead>
          <tr className="text-muted text-right text-xs *:pb-1.5 *:font-normal">
            <th scope="col" className="w-full text-left">
              From the topic to the table
            </th>
            <th scope="col" className="pr-2">
              Count
            </th>
            {column !== null && (
              <th scope="col" className="pr-2">
                Sum
              </th>
            )}
          </tr>
        </thead>
        <tbody>
          {hops.map((hop, index) => (
            <Fragment key={index}>
              {causesAt(index).map((cause, at) => (
                <tr key={at} className={`border-t border-l-4 ${lookOf(cause).row}`}>
                  <th scope="row" className="max-w-0 py-2.5 pl-3 text-left font-normal wrap-anywhere">
                    <p className="flex flex-wrap items-center gap-x-2 gap-y-1">
                      <strong className={`font-semibold ${lookOf(cause).ink}`}>{describeCause(cause)}</strong>
                      {cause === causes[0] && <Badge tone={lookOf(cause).tone}>First difference</Badge>}
                    </p>
                    <Paragraph className="mt-0.5 mb-1" text={cause.detail} />
                    <CitedEvidence run={run} ids={cause.evidence} />
                  </th>
                  {cells(cause, formatChange, `font-semibold ${lookOf(cause).ink}`)}
                </tr>
              ))}
              <tr className="border-t">
                <th scope="row" className="max-w-0 py-2.5 text-left font-normal wrap-anywhere">
                  <span className="text-muted">{index === 0 ? "Topic" : "Table"} </span>
                  <span className="font-mono font-semibold">{hop.name}</span>
                  {hop.via && <span className="text-muted"> · through {hop.via}</span>}
                  <div aria-hidden className="my-1.5 flex h-3.5 gap-px *:rounded-xs">
                    <span className="bg-line-strong" style={share(hop)} />
                    {shortfallsAt(index).map((cause, at) => (
                      <span key={at} className={`min-w-1.5 ${lookOf(cause).bar}`} style={share(cause)} />
                    ))}
                  </div>
                  <Paragraph className="text-muted mb-1 text-xs empty:hidden" text={hop.note} />
                  <CitedEvidence run={run} ids={hop.evidence} />
                </th>
                {cells(hop, formatDecimal, "font-bold sm:text-base")}
              </tr>
            </Fragment>
          ))}
        </tbody>
      </table>
      {reconciliation.where.length > 0 && (
        <p className="text-muted border-t pt-3 text-xs">
          The run below is of all the period&apos;s records, whatever the filter.
        </p>
      )}
    </Card>
  );
}
