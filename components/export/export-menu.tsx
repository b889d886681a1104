"use client";

import { Download, FileJson, FileText } from "lucide-react";
import type { ReactNode } from "react";
import { subjectApiPath } from "@/components/api/client";
import { Button } from "@/components/ui/button";
import { MENU_ITEM } from "@/components/ui/button-look";
import { Anchor } from "@/components/ui/link";
import { Popover, PopoverClose } from "@/components/ui/popover";
import type { Subject } from "@/lib/model/share";

const FILES = [
  { name: "postmortem.md", icon: FileText, label: "Post-mortem", about: "Markdown, to edit for the review." },
  { name: "bundle.json", icon: FileJson, label: "Bundle", about: "JSON, for another Rowtrace to import." },
];

export function ExportMenu({ subject }: { subject: Subject }): ReactNode {
  return (
    <Popover label={`Export this ${subject.kind}`} trigger={<Button icon={Download} label="Export" />}>
      {FILES.map(({ name, icon: Icon, label, about }) => (
        <PopoverClose key={name} asChild>
          <Anchor href={`${subjectApiPath(subject)}/files/${name}`} download className={MENU_ITEM}>
            <Icon aria-hidden />
            <span>
              {label} <span className="text-muted block font-normal">{about}</span>
            </span>
          </Anchor>
        </PopoverClose>
      ))}
      <p className="text-muted mt-1.5 border-t px-2.5 pt-2 pb-1 text-xs">
        Both are for engineers: they can hold ids, queries, errors and parts of records. Each evidence table has its own
        CSV.
      </p>
    </Popover>
  );
}
