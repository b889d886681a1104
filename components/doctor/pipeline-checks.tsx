import type { ReactNode } from "react";
import { EvidenceDisclosure } from "@/components/evidence/evidence-view";
import { Badge } from "@/components/ui/badge";
import { Card, CardHeading } from "@/components/ui/card";
import { Prose } from "@/components/ui/prose";
import { CHECK_LOOKS } from "@/components/verdict/badges";
import type { Check, PipelineCheckup } from "@/lib/model/checkup";
import { groupBy } from "@/lib/model/grouping";
import { CHECK_LABELS, horizonReach, horizonTitle } from "@/lib/wording/checkup";

const SECTION = "border-t py-3 last:pb-0";
const HEADING = "text-muted mb-2 text-xs font-semibold";

/** Checks with no issue that came out alike share a row, so that the few that differ stand out. */
function foldAlike(checks: Check[]): Check[] {
  const groups = groupBy(checks, ({ id, status, detail, issues }) => (issues.length > 0 ? id : `${status} ${detail}`));
  return [...groups.values()].flatMap((alike) =>
    alike[0] ? { ...alike[0], title: alike.map(({ title }) => title).join(", ") } : [],
  );
}

export function PipelineChecks({ checkup, checkedAt }: { checkup: PipelineCheckup; checkedAt: string }): ReactNode {
  const { pipeline, timezone, checks, horizons } = checkup;
  return (
    <Card aria-label={`Pipeline ${pipeline}`} className="wrap-anywhere">
      <CardHeading aside={`Times in ${timezone}`}>{pipeline}</CardHeading>
      {horizons.length > 0 && (
        <div className={SECTION}>
          <h3 className={HEADING}>How far back each stage can see</h3>
          <dl className="flex flex-col gap-2">
            {horizons.map((horizon, index) => (
              <div key={index} className="grid grid-cols-1 gap-x-4 sm:grid-cols-[2fr_3fr]">
                <dt>{horizonTitle(horizon)}</dt>
                <dd className="text-muted">
                  <span className="text-ink block font-medium">{horizonReach(horizon, checkedAt, timezone)}</span>
                  {horizon.detail}
                </dd>
              </div>
            ))}
          </dl>
        </div>
      )}
      {[...groupBy(checks, ({ system }) => system)].map(([system, own]) => (
        <div key={system} className={SECTION}>
          <h3 className={HEADING}>{system}</h3>
          <ul aria-label={system} className="flex flex-col gap-2">
            {foldAlike(own).map((check) => (
              <CheckRow key={check.id} check={check} checkup={checkup} />
            ))}
          </ul>
        </div>
      ))}
    </Card>
  );
}

function CheckRow({ check, checkup }: { check: Check; checkup: PipelineCheckup }): ReactNode {
  const { status, title, detail, issues, evidence } = check;
  // What passed needs no proof. The calls of all are in the JSON.
  const calls = issues.length > 0 ? checkup.evidence.filter(({ id }) => evidence.includes(id)) : [];
  return (
    <li className="grid grid-cols-[5.5rem_minmax(0,1fr)] items-start justify-items-start gap-x-2">
      <Badge {...CHECK_LOOKS[status]}>{CHECK_LABELS[status]}</Badge>
      <div className="w-full">
        <p>
          <span className="mr-1 font-medium">{title}</span>{" "}
          <span className="text-muted">
            <Prose text={detail} />{" "}
            {issues.map((number) => (
              <a key={number} href={`#issue-${number}`} className="link mr-2 whitespace-nowrap">
                See {number}
              </a>
            ))}
          </span>
        </p>
        <div className="text-muted flex flex-wrap gap-x-3 gap-y-1 text-xs empty:hidden">
          {calls.map((call) => (
            <EvidenceDisclosure key={call.id} runId={null} evidence={call} timezone={checkup.timezone} />
          ))}
        </div>
      </div>
    </li>
  );
}
