import type { ReactNode } from "react";
import { subjectApiPath } from "@/components/api/client";
import { ComparisonCard } from "@/components/comparison/comparison-card";
import { SubjectActions } from "@/components/share/subject-actions";
import { Page } from "@/components/shell/page";
import type { Reader } from "@/components/shell/reader";
import { Notice } from "@/components/ui/tone";
import { IncidentStatusBadge } from "@/components/verdict/badges";
import type { Incident } from "@/lib/model/incident";
import { DetailsCard } from "./details-card";
import { KeepCurrent } from "./keep-current";
import { incidentsPath } from "./paths";
import { ResolvedWarning } from "./resolved-warning";
import { RunsCard } from "./runs-card";
import { StandingCard } from "./standing-card";
import { StillMissingCard } from "./still-missing-card";
import { TimelineCard } from "./timeline-card";

interface Props {
  incident: Incident;
  reader: Reader;
  publicUrl: string | null;
  /** Whether the lead run's pipeline can be run here. */
  canRerun: boolean;
}

export function IncidentPage({ incident, reader, publicUrl, canRerun }: Props): ReactNode {
  const { id, title, status, owner, nextUpdateAt, briefing, comparison, stillMissing } = incident;
  const subject = { kind: "incident", id } as const;
  const trail = [...(reader.member ? [{ label: "Incidents", href: incidentsPath() }] : []), { label: "Incident" }];
  return (
    <Page
      trail={trail}
      actions={<SubjectActions subject={subject} reader={reader} publicUrl={publicUrl} timezone={briefing.timezone} />}
    >
      <KeepCurrent path={subjectApiPath(subject)} shown={incident} running={briefing.checking} />
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1.5">
        <h1 className="min-w-0 text-xl leading-tight font-bold tracking-tight wrap-anywhere sm:text-2xl">{title}</h1>
        <IncidentStatusBadge status={status} />
      </div>
      {incident.imported && (
        <Notice tone="info">
          <strong className="font-semibold">Imported incident.</strong> It came in a bundle from another installation.
          Its recorded runs say nothing about your own systems.
        </Notice>
      )}
      {status === "resolved" && <ResolvedWarning standing={briefing.standing} />}
      <StandingCard incident={incident} canRerun={canRerun} />
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[minmax(0,1fr)_24rem] lg:grid-rows-[auto_1fr]">
        <div className="lg:col-start-2">
          <DetailsCard
            key={id}
            incident={{ id, title, status, owner, nextUpdateAt }}
            timezone={briefing.timezone}
            mayChange={reader.mayChange}
          />
        </div>
        <div className="flex min-w-0 flex-col gap-4 lg:col-start-1 lg:row-span-2 lg:row-start-1">
          {stillMissing.length > 0 && <StillMissingCard ranges={stillMissing} />}
          {comparison && (
            <ComparisonCard comparison={comparison} timezone={briefing.timezone} linked={["before", "after"]} />
          )}
          <TimelineCard key={id} incident={incident} mayChange={reader.mayChange} />
        </div>
        <RunsCard incident={incident} mayChange={reader.mayChange} />
      </div>
    </Page>
  );
}
