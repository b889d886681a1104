import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Prose } from "@/components/ui/prose";
import { CHECK_LOOKS } from "@/components/verdict/badges";
import type { Issue } from "@/lib/model/checkup";
import { CHECK_LABELS } from "@/lib/wording/checkup";
import { listed } from "@/lib/wording/count";

export function IssueList({ issues, several }: { issues: Issue[]; several: boolean }): ReactNode {
  if (issues.length === 0) return null;
  return (
    <ol aria-label="Problems and warnings">
      {issues.map(({ number, severity, cause, fix, pipelines }) => (
        <li
          key={number}
          id={`issue-${number}`}
          className="flex scroll-mt-20 flex-col gap-1.5 border-t py-3.5 wrap-anywhere last:pb-0"
        >
          <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
            <Badge {...CHECK_LOOKS[severity]}>
              {CHECK_LABELS[severity]} {number}
            </Badge>
            {several && <span className="text-muted text-xs">{listed(pipelines, 5)}</span>}
          </div>
          <p className="font-medium">
            <Prose text={cause} />
          </p>
          <p className="text-muted">
            <strong className="text-ink font-semibold">Fix. </strong>
            <Prose text={fix} />
          </p>
        </li>
      ))}
    </ol>
  );
}
