import { memo, type ReactNode } from "react";
import { CodeBlock } from "@/components/ui/code-block";
import { DataTable } from "@/components/ui/data-table";
import { Notice } from "@/components/ui/notice";
import type { Evidence } from "@/lib/model/evidence";
import { formatCount, plural } from "@/lib/wording/count";
import { formatInstant } from "@/lib/wording/time";

interface Props {
  evidence: Evidence;
  timezone: string;
}

/** Memoised: it can hold thousands of cells, and every selection on the page renders its parent again. */
export const EvidenceView = memo(function EvidenceView({ evidence, timezone }: Props): ReactNode {
  const isSql = evidence.source === "clickhouse";
  const failed = evidence.error !== null;
  const facts = [
    `${formatCount(evidence.durationMs)} ms`,
    `${failed ? "asked of" : "answered by"} ${evidence.answeredBy}`,
    `${formatInstant(evidence.startedAt, timezone, { seconds: true })} ${timezone}`,
  ];
  return (
    <div className="flex flex-col gap-2.5">
      <CodeBlock text={evidence.text} language={isSql ? "sql" : "shell"} label={isSql ? "SQL" : "Shell command"} />
      {failed && (
        <Notice tone="bad">
          <strong className="font-semibold">This call failed.</strong>
          <pre className="mt-1 max-h-48 overflow-auto text-xs whitespace-pre-wrap">{evidence.error}</pre>
        </Notice>
      )}
      <p className="text-muted text-xs wrap-anywhere">
        <span className={`font-medium ${evidence.truncated ? "text-warn-ink" : "text-ink"}`}>{extent(evidence)}</span>
        {` · ${facts.join(" · ")}`}
        {evidence.live && !failed && " · a reading of that moment, which may since have changed"}
      </p>
      {evidence.rows.length > 0 && <DataTable label="Raw rows" columns={evidence.columns} rows={evidence.rows} />}
    </div>
  );
});

function extent({ error, rows, rowCount, truncated }: Evidence): string {
  if (error !== null && rowCount === 0) return "No answer";
  if (truncated) return `${plural(rowCount, "row")}, cut short to the first ${formatCount(rows.length)}`;
  return `${plural(rowCount, "row")}, ${error === null ? "complete" : "incomplete"}`;
}
