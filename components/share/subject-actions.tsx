import { Eye } from "lucide-react";
import type { ReactNode } from "react";
import { DeleteButton } from "@/components/api/confirm";
import { ExportMenu } from "@/components/export/export-menu";
import { subjectPath, withQuery } from "@/components/shell/paths";
import type { Reader } from "@/components/shell/reader";
import { ActionLabel, ButtonLink } from "@/components/ui/button-look";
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
