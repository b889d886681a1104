import type { ReactNode } from "react";
import { runFilePath } from "@/components/api/client";
import { Card, CardHeading } from "@/components/ui/card";
import { CodeBlock } from "@/components/ui/code-block";
import { Anchor } from "@/components/ui/link";
import { Paragraph, Prose } from "@/components/ui/prose";
import type { PlanStep } from "@/lib/model/plan";
import { formatCount } from "@/lib/wording/count";

/** A command that lists thousands of ranges can reach a megabyte. */
const LONGEST_SENT = 8000;
const EXCERPT_CHARS = 2000;

export function PlanSteps({ runId, steps }: { runId: string; steps: PlanStep[] }): ReactNode {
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
        text={`${command.slice(0, EXCERPT_CHARS)}…`}
        whole={file}
        language="shell"
        label="Start of a shell command"
      />
      <p className="text-muted text-xs">
        Only the start of its {formatCount(command.length)} characters is shown. Copy takes them all, or{" "}
        <Anchor href={file} download className="link">
          download the command
        </Anchor>
        .
      </p>
    </>
  );
}
