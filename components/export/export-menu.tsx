"use client";

import * as Popover from "@radix-ui/react-popover";
import { Download, FileJson, FileText } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import type { Subject } from "@/lib/model/share";

const FILES = [
  { name: "postmortem.md", icon: FileText, label: "Post-mortem", about: "Markdown, to edit for the review." },
  { name: "bundle.json", icon: FileJson, label: "Bundle", about: "JSON, for another Rowtrace to import." },
];

export function ExportMenu({ subject: { kind, id } }: { subject: Subject }): ReactNode {
  return (
    <Popover.Root>
      <Popover.Trigger asChild>
        <Button icon={Download}>
          <span className="max-sm:sr-only">Export</span>
        </Button>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label={`Export this ${kind}`}
          align="end"
          sideOffset={8}
          collisionPadding={12}
          className="bg-card z-50 w-80 max-w-[calc(100vw-1.5rem)] rounded-xl border p-1.5 shadow-lg"
        >
          {FILES.map(({ name, icon: Icon, label, about }) => (
            <Popover.Close key={name} asChild>
              <a
                href={`/api/v1/${kind}s/${encodeURIComponent(id)}/files/${name}`}
                download
                className="hover:bg-sunken flex gap-2.5 rounded-lg px-2.5 py-2 -outline-offset-2"
              >
                <Icon aria-hidden className="text-muted mt-0.5 size-4 shrink-0" />
                <span>
                  <span className="block font-medium">{label}</span> <span className="text-muted block">{about}</span>
                </span>
              </a>
            </Popover.Close>
          ))}
          <p className="text-muted mt-1.5 border-t px-2.5 pt-2 pb-1 text-xs">
            Both are for engineers: they can hold ids, queries, errors and parts of records. Each evidence table has its
            own CSV.
          </p>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
