import { Info } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Paragraph, Prose } from "@/components/ui/prose";
import { StatusBadge } from "@/components/verdict/badges";
import type { Finding } from "@/lib/model/stage";

const CERTAINTY_LABELS = { proven: "Proven", inferred: "Inferred" };
const WHEN_LABELS = { window: "In the window", now: "Now, at the time of the run" };

/** `children` are the links to its evidence, which only a finished run has. */
export function FindingItem({ finding, children }: { finding: Finding; children?: ReactNode }): ReactNode {
  const qualifiers = [finding.certainty && CERTAINTY_LABELS[finding.certainty], WHEN_LABELS[finding.when]];
  return (
    <li className="flex flex-col gap-1.5 border-t py-3.5 wrap-anywhere last:pb-0">
      <div className="text-muted flex flex-wrap items-center gap-x-2 gap-y-1 text-xs">
        {finding.effect === "info" ? (
          <Badge tone="info" icon={Info}>
            Note
          </Badge>
        ) : (
          <StatusBadge status={finding.effect} />
        )}
        <span>{qualifiers.filter(Boolean).join(" · ")}</span>
        <code className="ml-auto text-[11px] max-sm:hidden">{finding.rule}</code>
      </div>
      <h3 className="font-semibold">
        <Prose text={finding.summary} />
      </h3>
      <Paragraph className="text-muted whitespace-pre-line empty:hidden" text={finding.detail} />
      {finding.nextStep && (
        <p className="bg-sunken my-0.5 rounded-lg px-3 py-2 whitespace-pre-line">
          <strong className="font-semibold">Next step. </strong>
          <Prose text={finding.nextStep} />
        </p>
      )}
      {children}
    </li>
  );
}
