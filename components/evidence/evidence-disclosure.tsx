"use client";

import { ChevronRight } from "lucide-react";
import { useState, type ComponentProps, type ReactNode } from "react";
import { EvidenceView } from "./evidence-view";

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
