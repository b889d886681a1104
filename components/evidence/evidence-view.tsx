"use client";

import { ChevronRight, Download } from "lucide-react";
import { memo, useState, type ComponentProps, type ReactNode } from "react";
import { runFilePath } from "@/components/api/client";
import { FileLink } from "@/components/export/file-link";
import { useZone } from "@/components/shell/preferences";
import { DataTable } from "@/components/table/data-table";
import { CodeBlock } from "@/components/ui/code-block";
import { Notice } from "@/components/ui/tone";
import type { Evidence } from "@/lib/model/evidence";
import { formatCount, plural } from "@/lib/wording/count";
import { formatInstant } from "@/lib/wording/time";

interface Props {
  /** Null for a call that is stored with no run, and so has no file. */
  runId: string | null;
  evidence: Evidence;
  timezone: string;
}

/** Memoised: it can hold thousands of cells, and every selection on the page renders its parent again. */
export const EvidenceView = memo(function EvidenceView({ runId, evidence, timezone }: Props): ReactNode {
  const zone = useZone(timezone);
  const isSql = evidence.source === "clickhouse";
  const failed = evidence.error !== null;
  const facts = [
    `${formatCount(evidence.durationMs)} ms`,
    `${failed ? "asked of" : "answered by"} ${evidence.answeredBy}`,
    `${formatInstant(evidence.startedAt, zone, { seconds: true })} ${zone}`,
  ];
  return (
    <div className="flex flex-col gap-2.5">
      {/^# [^\n]*$/.test(evidence.text) ? (
        <p className="text-muted">{evidence.text.slice(2)}</p>
      ) : (
        <CodeBlock text={evidence.text} language={isSql ? "sql" : "shell"} label={isSql ? "SQL" : "Shell command"} />
      )}
      {failed && (
        <Notice tone="bad">
          <strong className="font-semibold">This call failed.</strong>
          <pre
            role="group"
            aria-label="Error"
            tabIndex={0}
            className="mt-1 max-h-48 overflow-auto text-xs whitespace-pre-wrap"
          >
            {evidence.error}
          </pre>
        </Notice>
      )}
      <div className="flex items-start justify-between gap-3 text-xs">
        <p className="text-muted wrap-anywhere">
          <span className={`font-medium ${evidence.truncated ? "text-warn-ink" : "text-ink"}`}>{extent(evidence)}</span>
          {` · ${facts.join(" · ")}`}
          {evidence.live && !failed && " · a reading of that moment, which may since have changed"}
        </p>
        {runId !== null && evidence.rows.length > 0 && (
          <FileLink
            href={runFilePath(runId, `evidence-${encodeURIComponent(evidence.id)}.csv`)}
            aria-label="Download these rows as CSV"
            className="link -my-1 flex shrink-0 items-center gap-1 py-1 font-medium"
          >
            <Download aria-hidden className="size-3.5" />
            CSV
          </FileLink>
        )}
      </div>
      {evidence.rows.length > 0 && <DataTable label="Raw rows" columns={evidence.columns} rows={evidence.rows} />}
    </div>
  );
});

function extent({ error, rows, rowCount, truncated }: Evidence): string {
  if (error !== null && rowCount === 0) return "No answer";
  if (truncated) return `${plural(rowCount, "row")}, cut short to the first ${formatCount(rows.length)}`;
  return `${plural(rowCount, "row")}, ${error === null ? "complete" : "incomplete"}`;
}

/** A call that opens in place, for where no stage has a tab for it. Its rows are drawn only once it is opened. */
export function EvidenceDisclosure(props: ComponentProps<typeof EvidenceView>): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details
      className="group/call min-w-0 open:basis-full"
      onToggle={(event) => {
        setOpen(event.currentTarget.open);
      }}
    >
      <summary className="hover:text-ink flex w-fit items-center gap-0.5 rounded-xs">
        <ChevronRight aria-hidden className="size-3.5 shrink-0 group-open/call:rotate-90" />
        {props.evidence.title}
      </summary>
      {open && (
        <div className="text-ink my-2 text-sm">
          <EvidenceView {...props} />
        </div>
      )}
    </details>
  );
}

/** Calls that are stored with no run. */
export function EvidenceList({ calls, timezone }: { calls: Evidence[]; timezone: string }): ReactNode {
  if (calls.length === 0) return null;
  return (
    <div className="text-muted flex flex-wrap gap-x-3 gap-y-1 text-xs">
      <span>Evidence:</span>
      {calls.map((call, index) => (
        <EvidenceDisclosure key={index} runId={null} evidence={call} timezone={timezone} />
      ))}
    </div>
  );
}
