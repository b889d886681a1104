import type { ReactNode } from "react";
import { MiniChain } from "@/components/chain/chain";
import { RunAgain, RunProgress } from "@/components/run/live-run";
import { runPath } from "@/components/shell/paths";
import { Time, TimeWindow } from "@/components/shell/time";
import { ButtonLink } from "@/components/ui/button-look";
import { Card } from "@/components/ui/card";
import { AccountingBar } from "@/components/verdict/accounting-bar";
import { StandingBadge } from "@/components/verdict/badges";
import type { Briefing } from "@/lib/model/briefing";
import type { Incident } from "@/lib/model/incident";
import { agree, formatCount } from "@/lib/wording/count";

const CERTAINTIES = { confirmed: "Confirmed cause", suspected: "Suspected cause" };

export function StandingCard({ incident, canRerun }: { incident: Incident; canRerun: boolean }): ReactNode {
  const { briefing, runs, leadRunId, accounting } = incident;
  const { standing, headline, pipeline, window, timezone, asOf, otherPeriods } = briefing;
  const lead = runs.find(({ id }) => id === leadRunId)?.window ?? window;
  const running = runs.filter(({ status }) => status === "running");
  const repeating = running.some(
    (run) => run.pipeline === pipeline && run.window.from === lead.from && run.window.to === lead.to,
  );
  return (
    <Card aria-label="Where it stands" className="flex flex-col gap-4 wrap-anywhere">
      <div className="flex justify-between gap-x-8 gap-y-3 max-md:flex-col md:items-end">
        <div className="min-w-0">
          <div className="text-muted flex flex-wrap items-center gap-x-3 gap-y-1.5">
            <StandingBadge standing={standing} />
            <span>
              {pipeline} · <TimeWindow window={window} zone={timezone} />
            </span>
          </div>
          <h2 className="mt-2.5 text-lg leading-tight font-bold tracking-tight sm:text-xl">{headline}</h2>
          <Explanation briefing={briefing} />
        </div>
        <div className="flex flex-wrap gap-2 md:max-w-xs md:shrink-0 md:justify-end print:hidden">
          <ButtonLink href={runPath(leadRunId)}>See the run</ButtonLink>
          {canRerun && <RunAgain runId={leadRunId} running={repeating} />}
        </div>
      </div>
      {running.map(({ id }) => (
        <RunProgress key={id} runId={id} />
      ))}
      {accounting && <AccountingBar accounting={accounting} />}
      {otherPeriods.length > 0 && <OtherPeriods periods={otherPeriods} />}
      {asOf !== null && (
        <div className="text-muted flex flex-wrap items-center justify-between gap-x-8 gap-y-2 border-t pt-3 text-xs">
          <MiniChain stages={briefing.stages} />
          <p>
            As of <Time at={asOf} zone={timezone} />
          </p>
        </div>
      )}
    </Card>
  );
}

function Explanation({ briefing: { causes, deadline, figures, timezone } }: { briefing: Briefing }): ReactNode {
  const held = figures && figures.gone > 0 ? `${formatCount(figures.recoverable)} of the records` : "the records";
  return (
    <div className="text-muted mt-1.5 flex max-w-5xl flex-col gap-0.5 text-[15px] empty:hidden">
      {Object.entries(CERTAINTIES).map(([wanted, label]) => {
        const texts = causes.filter(({ certainty }) => certainty === wanted).map(({ text }) => text);
        return texts.length > 0 && <p key={wanted}>{`${label}: ${texts.join(" ")}`}</p>;
      })}
      {deadline && (
        <p className={deadline.passed ? "text-bad-ink" : undefined}>
          {deadline.passed ? `Kafka may have been deleting ${held} since` : `Kafka keeps ${held} until`} about{" "}
          <Time at={deadline.at} zone={timezone} />.
        </p>
      )}
      {figures && figures.gone > 0 && (
        <p>
          Kafka does not hold {formatCount(figures.gone)} of the missing records: only the source can send{" "}
          {agree(figures.gone, "that one", "those")} again.
        </p>
      )}
    </div>
  );
}

function OtherPeriods({ periods }: { periods: Briefing["otherPeriods"] }): ReactNode {
  return (
    <div className="border-t pt-3">
      <h3 className="font-semibold">Other periods</h3>
      <ul className="mt-2 flex flex-col gap-2">
        {periods.map(({ standing, headline, pipeline, window, timezone }, index) => (
          <li key={index} className="flex flex-wrap items-center gap-x-3 gap-y-1">
            <StandingBadge standing={standing} />
            {headline}
            <span className="text-muted text-xs">
              {pipeline} · <TimeWindow window={window} zone={timezone} />
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}
