import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { runFilePath } from "@/components/api/client";
import { CitedEvidence } from "@/components/evidence/cited-evidence";
import { DownloadLinks } from "@/components/export/download-links";
import { FileLink } from "@/components/export/file-link";
import { Time } from "@/components/shell/time";
import { firstRows, fitsList } from "@/components/table/whole-list";
import { SuspectList, SUSPECTS_NOTE } from "@/components/triage/suspect-list";
import { Card, CardHeading } from "@/components/ui/card";
import { CodeBlock } from "@/components/ui/code-block";
import { Paragraph, Prose } from "@/components/ui/prose";
import { Notice } from "@/components/ui/tone";
import { StatusBadge } from "@/components/verdict/badges";
import { BUCKET_COLOURS, Swatch } from "@/components/verdict/buckets";
import { BUCKET_LABELS } from "@/lib/model/accounting";
import { distinct } from "@/lib/model/grouping";
import type { Plan, PlanRange, PlanStep } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import { clip, formatCount, listed, plural } from "@/lib/wording/count";
import { describeTopic } from "@/lib/wording/failover";
import {
  describeIdShortfall,
  describeSpan,
  ONGOING_LABELS,
  recoverableShares,
  REPLAY_SOURCE_LABELS,
} from "@/lib/wording/plan";
import { RangesTable, SuspectsTable } from "./tables";

const ONGOING_STATUSES = { yes: "failing", no: "ok", unknown: "unknown" } as const;

interface Props {
  run: Run;
  plan: Plan;
}

export function PlanView({ run, plan }: Props): ReactNode {
  // Lists go beside the steps. Tables need the whole width.
  const beside = fitsList(plan.suspects) && fitsList(plan.ranges);
  return (
    <section aria-label="Recovery plan" className="flex flex-col gap-4 wrap-anywhere">
      <div className="grid grid-cols-1 gap-4 lg:grid-cols-[minmax(0,7fr)_minmax(0,5fr)]">
        <Ongoing run={run} plan={plan} />
        <Recoverable run={run} plan={plan} />
      </div>
      <Warnings warnings={plan.warnings} />
      <div
        className={`grid grid-cols-1 items-start gap-4 empty:hidden ${beside ? "lg:grid-cols-[minmax(0,7fr)_minmax(0,5fr)]" : ""}`}
      >
        {plan.steps.length > 0 && <PlanSteps runId={run.id} steps={plan.steps} />}
        <div className="flex min-w-0 flex-col gap-4 empty:hidden">
          {plan.suspects.length > 0 && (
            <Card aria-label="Records to mend">
              <CardHeading>Records to mend</CardHeading>
              {fitsList(plan.suspects) ? (
                <SuspectList suspects={plan.suspects} />
              ) : (
                <SuspectsTable rows={plan.suspects} />
              )}
              <p className="text-muted mt-3 text-xs">{SUSPECTS_NOTE}</p>
            </Card>
          )}
          <PlanLists run={run} plan={plan} />
        </div>
      </div>
    </section>
  );
}

function Ongoing({ run, plan: { ongoing } }: Props): ReactNode {
  return (
    <Card aria-label="Is it still happening?" className="flex flex-col gap-2">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <h2 className="text-base font-semibold">Is it still happening?</h2>
        <StatusBadge status={ONGOING_STATUSES[ongoing.answer]}>{ONGOING_LABELS[ongoing.answer]}</StatusBadge>
        <span className="text-muted text-xs sm:ml-auto">At the time of the run</span>
      </div>
      <Paragraph className="text-muted" text={ongoing.detail} />
      <CitedEvidence run={run} ids={ongoing.evidence} />
    </Card>
  );
}

function Recoverable({ run, plan }: Props): ReactNode {
  const shares = recoverableShares(plan, run).map((share) => {
    const ends = plan.ranges.flatMap(({ source, until }) => (source === share.source && until !== null ? until : []));
    return { ...share, until: share.source === "upstream" ? null : (ends.sort()[0] ?? null) };
  });
  return (
    <Card aria-label="What can be recovered" className="flex flex-col gap-2">
      <h2 className="text-base font-semibold">What can be recovered</h2>
      {shares.length === 0 && <p className="text-muted">There is nothing to replay.</p>}
      {shares.map(({ source, records, deadline, until }) => (
        <p key={source}>
          <span className="font-semibold">
            {plural(records, run.unit ?? "record")} from {REPLAY_SOURCE_LABELS[source]}.
          </span>{" "}
          <span className="text-muted">
            {until === null ? (
              deadline
            ) : (
              <>
                Kept until about <Time at={until} zone={run.timezone} />.
              </>
            )}
          </span>
        </p>
      ))}
    </Card>
  );
}

function Warnings({ warnings }: Pick<Plan, "warnings">): ReactNode {
  if (warnings.length === 0) return null;
  return (
    <ul aria-label="Warnings" className="flex flex-col gap-2">
      {warnings.map(({ summary, detail }, index) => (
        <li key={index}>
          <Notice tone="warn">
            <div className="flex gap-2.5 py-1 sm:px-2">
              <TriangleAlert role="img" aria-label="Warning:" className="mt-0.5 size-4 shrink-0" />
              <div className="max-w-5xl min-w-0">
                <Paragraph className="font-semibold" text={summary} />
                <Paragraph className="mt-0.5 whitespace-pre-line empty:hidden" text={detail} />
              </div>
            </div>
          </Notice>
        </li>
      ))}
    </ul>
  );
}

/** The missing records as files, and their ranges. */
function PlanLists({ run, plan }: { run: Run; plan: Plan }): ReactNode {
  const { ranges } = plan;
  const ids = plan.records.filter(({ id }) => id !== null).length;
  if (ranges.length + ids === 0) return null;
  const title = `Missing ${run.unit ?? "record"}s`;
  const shortfall = describeIdShortfall(plan);
  const lists = [
    { name: "ranges", count: ranges.length, label: plural(ranges.length, "offset range") },
    { name: "ids", count: ids, label: plural(ids, "id") },
  ];
  return (
    <Card aria-label={title}>
      <CardHeading aside={ranges.length > 0 && <code>{listed(distinct(ranges.map(describeTopic)), 3)}</code>}>
        {title}
      </CardHeading>
      <div className="flex flex-col gap-2">
        {lists
          .filter(({ count }) => count > 0)
          .map(({ name, label }) => (
            <div key={name} className="flex items-center justify-between gap-3">
              <span className="font-medium">{label}</span>
              <DownloadLinks runId={run.id} list={name} />
            </div>
          ))}
        {shortfall && <Notice tone="neutral">{shortfall}</Notice>}
      </div>
      {fitsList(ranges) ? (
        <ul aria-label="Ranges" className="mt-4 flex flex-col gap-2.5 border-t pt-4 text-[13px] empty:hidden">
          {ranges.map((range, index) => (
            <RangeItem key={index} range={range} run={run} />
          ))}
        </ul>
      ) : (
        <div className="mt-4 flex flex-col gap-3">
          <RangesTable
            runId={run.id}
            timezone={run.timezone}
            first={firstRows(ranges)}
            unit={run.unit}
            namesTopics={!!run.topics}
          />
        </div>
      )}
    </Card>
  );
}

function RangeItem({ range, run: { timezone, topics } }: { range: PlanRange; run: Run }): ReactNode {
  return (
    <li className="flex items-baseline gap-2">
      <Swatch colour={BUCKET_COLOURS[range.bucket]} />
      <div className="text-muted min-w-0">
        <span className="text-ink font-semibold">
          {formatCount(range.records)} {BUCKET_LABELS[range.bucket]}
        </span>{" "}
        in {(range.cluster !== undefined || topics) && `${describeTopic(range)}, `}
        {describeSpan(range)}
        <p className="text-xs">
          From {REPLAY_SOURCE_LABELS[range.source]}
          {range.until !== null && (
            <>
              , until about <Time at={range.until} zone={timezone} />
            </>
          )}
        </p>
      </div>
    </li>
  );
}

/** A command that lists thousands of ranges can reach a megabyte. */
const LONGEST_SENT = 8000;
const EXCERPT_CHARS = 2000;

function PlanSteps({ runId, steps }: { runId: string; steps: PlanStep[] }): ReactNode {
  return (
    <Card>
      <CardHeading aside="For you to run. Rowtrace never writes.">Steps</CardHeading>
      <ol aria-label="Steps">
        {steps.map(({ title, detail, command }, index) => (
          <li key={index} className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-3 gap-y-1.5 border-t py-4 last:pb-0">
            <span
              aria-hidden
              className="bg-ink text-card grid size-6 place-items-center rounded-full text-xs font-bold"
            >
              {index + 1}
            </span>
            <h3 className="pt-0.5 font-semibold">
              <Prose text={title} />
            </h3>
            <div className="col-span-2 flex flex-col gap-2.5 sm:col-span-1 sm:col-start-2">
              <Paragraph className="text-muted whitespace-pre-line empty:hidden" text={detail} />
              {command !== null && <Command command={command} file={runFilePath(runId, `step-${index + 1}.sh`)} />}
            </div>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Command({ command, file }: { command: string; file: string }): ReactNode {
  if (command.length <= LONGEST_SENT) return <CodeBlock text={command} language="shell" label="Shell command" />;
  return (
    <>
      <CodeBlock
        text={clip(command, EXCERPT_CHARS + 1)}
        whole={file}
        language="shell"
        label="Start of a shell command"
      />
      <p className="text-muted text-xs">
        Only the start of its {formatCount(command.length)} characters is shown. Copy takes them all, or{" "}
        <FileLink href={file} className="link">
          download the command
        </FileLink>
        .
      </p>
    </>
  );
}
