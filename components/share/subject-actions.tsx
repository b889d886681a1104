"use client";

import { Download, Eye, FileJson, FileText } from "lucide-react";
import type { ReactNode } from "react";
import { subjectApiPath } from "@/components/api/client";
import { DeleteButton } from "@/components/api/confirm";
import { FileLink } from "@/components/export/file-link";
import { subjectPath, withQuery } from "@/components/shell/paths";
import type { Reader } from "@/components/shell/reader";
import { Button } from "@/components/ui/button";
import { ActionLabel, ButtonLink, MENU_ITEM } from "@/components/ui/button-look";
import { Popover, PopoverClose } from "@/components/ui/popover";
import type { Subject } from "@/lib/model/share";
import { ShareButton } from "./share-button";

interface Props {
  subject: Subject;
  reader: Reader;
  timezone: string;
  publicUrl: string | null;
  /** False for a run with no result. */
  exportable?: boolean;
}

/** The ways to hand a run or an incident on, or to be rid of it. */
export function SubjectActions({ subject, reader, timezone, publicUrl, exportable = true }: Props): ReactNode {
  return (
    <>
      <ButtonLink
        href={withQuery(subjectPath(subject, reader), { view: "manager" })}
        title="See what managers see"
        icon={Eye}
      >
        <ActionLabel>Manager view</ActionLabel>
      </ButtonLink>
      {reader.mayChange && <ShareButton key={subject.id} subject={subject} timezone={timezone} publicUrl={publicUrl} />}
      {exportable && <ExportMenu subject={subject} />}
      {reader.mayChange && <DeleteButton subject={subject} />}
    </>
  );
}

const FILES = [
  { name: "postmortem.md", icon: FileText, label: "Post-mortem", about: "Markdown, to edit for the review." },
  { name: "bundle.json", icon: FileJson, label: "Bundle", about: "JSON, for another Rowtrace to import." },
];

function ExportMenu({ subject }: { subject: Subject }): ReactNode {
  return (
    <Popover label={`Export this ${subject.kind}`} trigger={<Button icon={Download} label="Export" />}>
      {FILES.map(({ name, icon: Icon, label, about }) => (
        <PopoverClose key={name} asChild>
          <FileLink href={`${subjectApiPath(subject)}/files/${name}`} className={MENU_ITEM}>
            <Icon aria-hidden />
            <span>
              {label} <span className="text-muted block font-normal">{about}</span>
            </span>
          </FileLink>
        </PopoverClose>
      ))}
      <p className="text-muted mt-1.5 border-t px-2.5 pt-2 pb-1 text-xs">
        Both are for engineers: they can hold ids, queries, errors and parts of records. Each evidence table has its own
        CSV.
      </p>
    </Popover>
  );
}
