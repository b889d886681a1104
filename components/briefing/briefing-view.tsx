import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { Period, Time } from "@/components/shell/time";
import { TONE_WASH } from "@/components/ui/tone";
import { STANDING_LOOKS, StandingBadge, STATUS_LOOKS } from "@/components/verdict/badges";
import { INCIDENT_STATUS_LABELS, type Briefing } from "@/lib/model/briefing";
import type { StageId, Status } from "@/lib/model/stage";
import { Fact, Findings, FirstFew, TeamFacts } from "./facts";
import { FigureTiles } from "./figure-tiles";

const CARD = "bg-card rounded-xl border px-4 py-3 sm:p-5 print:py-3";

/** The manager view. It holds the page's main heading. */
export function BriefingView({ briefing, now = new Date() }: { briefing: Briefing; now?: Date }): ReactNode {
  const { incident, timezone, otherPeriods } = briefing;
  return (
    <article
      aria-label="Briefing"
      className="mx-auto flex w-full max-w-3xl flex-col gap-2 [print-color-adjust:exact] sm:gap-3 print:gap-2"
    >
      <Answer briefing={briefing} />
      <FigureTiles briefing={briefing} />
      <dl className={`${CARD} flex flex-col gap-2 empty:hidden sm:gap-3 sm:text-base print:gap-2 print:text-sm`}>
        <Findings briefing={briefing} />
        {otherPeriods.length > 0 && (
          <Fact name="Other periods">
            <FirstFew
              most={2}
              more="more"
              items={otherPeriods.map((period, index) => (
                <OtherPeriod key={index} period={period} named={period.pipeline !== briefing.pipeline} />
              ))}
            />
          </Fact>
        )}
        {incident && <TeamFacts incident={incident} zone={timezone} nowMs={now.getTime()} />}
      </dl>
      <StageStrip stages={briefing.stages} standing={briefing.standing} />
    </article>
  );
}

function Answer({ briefing }: { briefing: Briefing }): ReactNode {
  const { incident, standing, headline, window, timezone, asOf, checking, recorded, pipeline } = briefing;
  return (
    <header className={`${CARD} flex flex-col gap-1.5 wrap-anywhere sm:gap-2`}>
      <div className="flex">
        <StandingBadge standing={standing} />
      </div>
      <h1 className="text-xl leading-tight font-bold tracking-tight text-pretty sm:text-3xl print:text-2xl">
        {headline}
      </h1>
      <p className="text-muted sm:text-base">
        <Period window={window} zone={timezone} />.
        {asOf !== null && (
          <>
            {" "}
            <span className="whitespace-nowrap">
              As of <Time at={asOf} zone={timezone} bare />.
            </span>
          </>
        )}
      </p>
      <p className="text-muted text-xs sm:text-sm">
        {incident ? `${INCIDENT_STATUS_LABELS[incident.status]} incident: ${incident.title}` : `Pipeline: ${pipeline}`}
        {recorded && " · Recorded elsewhere"}
      </p>
      {checking && standing !== "checking" && (
        <p className="text-info-ink flex items-center gap-1.5 font-medium">
          <LoaderCircle aria-hidden className="size-4 shrink-0 motion-safe:animate-spin" />A new check is under way and
          may change this.
        </p>
      )}
    </header>
  );
}

function OtherPeriod({ period, named }: { period: Briefing["otherPeriods"][number]; named: boolean }): ReactNode {
  const { pipeline, window, timezone, standing, headline, asOf } = period;
  return (
    <>
      <StandingBadge standing={standing} /> {headline}{" "}
      <span className="text-muted">
        {named && `${pipeline}, `}
        <Period window={window} zone={timezone} />.
        {asOf !== null && (
          <>
            {" "}
            As of <Time at={asOf} zone={timezone} bare />.
          </>
        )}
      </span>
    </>
  );
}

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

function StageStrip({ stages, standing }: Pick<Briefing, "stages" | "standing">): ReactNode {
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
