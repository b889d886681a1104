"use client";

import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { send } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { useFinalChange } from "@/components/api/queries";
import { EvidenceList } from "@/components/evidence/evidence-view";
import { pipelinePath, runPath } from "@/components/shell/paths";
import { Time } from "@/components/shell/time";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Paragraph, Prose } from "@/components/ui/prose";
import { Notice, TONE_WASH } from "@/components/ui/tone";
import { STATUS_LOOKS, StatusBadge } from "@/components/verdict/badges";
import { statusOfFound, WAYPOINT_LABELS, WAYPOINT_STATUSES, type FoundId, type Waypoint } from "@/lib/model/id-search";
import { describeAnswer } from "@/lib/wording/id-search";

export function FoundCard({ found }: { found: FoundId }): ReactNode {
  const { id, pipeline, note, why, way, key, value, timestamp, timezone, around } = found;
  const run = useFinalChange(
    () => send<{ id: string }>("POST", "/api/v1/runs", around),
    (started) => runPath(started.id),
  );
  return (
    <Card aria-label={pipeline ? `${id} in ${pipeline}` : id} className="flex flex-col gap-4 wrap-anywhere">
      <div>
        <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
          <StatusBadge status={statusOfFound(found)}>{describeAnswer(found)}</StatusBadge>
          <h2 className="text-lg font-semibold">
            {id}
            {pipeline && (
              <>
                <span className="text-muted font-normal"> of the pipeline </span>
                <Link href={pipelinePath(pipeline)} className="link">
                  {pipeline}
                </Link>
              </>
            )}
          </h2>
        </div>
        <Paragraph className="mt-1.5 text-[15px]" text={note} />
      </div>
      {way.length > 0 && (
        <ol aria-label="Its way">
          {way.map((waypoint, index) => (
            <Stop key={index} waypoint={waypoint} timezone={timezone} />
          ))}
        </ol>
      )}
      {why && (
        <Notice tone="neutral">
          <h3 className="text-ink font-semibold">
            <Prose text={why.summary} />
          </h3>
          <Paragraph className="mt-1" text={why.detail} />
          {why.nextStep && <Paragraph className="mt-1" text={`Next: ${why.nextStep}`} />}
        </Notice>
      )}
      {timestamp && (
        <div>
          <h3 className="text-muted mb-1.5 text-xs">
            Produced <Time at={timestamp} zone={timezone} seconds />
            {key !== null && `, with the key ${key}`}
          </h3>
          {value !== null && (
            <pre
              role="group"
              aria-label="Payload"
              tabIndex={0}
              className="bg-sunken max-h-60 overflow-auto rounded-lg p-3 text-xs whitespace-pre-wrap"
            >
              {value}
            </pre>
          )}
        </div>
      )}
      {around && (
        <div className="flex flex-wrap items-center gap-x-3 gap-y-2">
          <Button variant="primary" icon={Play} busy={run.busy} onClick={run.send}>
            Start a run around it
          </Button>
          <span className="text-muted text-xs">For its neighbours, a recovery plan and a link to share.</span>
        </div>
      )}
      <ErrorNotice error={run.error} />
    </Card>
  );
}

function Stop({
  waypoint: { name, via, state, note, evidence },
  timezone,
}: {
  waypoint: Waypoint;
  timezone: string;
}): ReactNode {
  const { tone, icon: Icon } = STATUS_LOOKS[WAYPOINT_STATUSES[state]];
  return (
    <li className="before:bg-line-strong relative flex gap-3 pb-4 before:absolute before:top-6 before:bottom-0 before:left-3 before:w-px last:pb-0 last:before:hidden">
      <Icon
        aria-hidden
        strokeWidth={2.75}
        className={`box-content size-3.5 shrink-0 rounded-full p-1.25 ${TONE_WASH[tone]}`}
      />
      <div className="flex min-w-0 flex-1 flex-col gap-1 pt-0.5">
        <p>
          <span className="font-mono font-semibold">{name}</span>
          <span className={state === "stopped" ? "text-bad-ink font-semibold" : "text-muted"}>
            {" "}
            · {WAYPOINT_LABELS[state]}
          </span>
          {via && <span className="text-muted"> · through {via}</span>}
        </p>
        <Paragraph className="text-muted empty:hidden" text={note} />
        <EvidenceList calls={evidence} timezone={timezone} />
      </div>
    </li>
  );
}
