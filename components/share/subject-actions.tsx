import { Eye } from "lucide-react";
import type { ReactNode } from "react";
import { ExportMenu } from "@/components/export/export-menu";
import { managerViewPath } from "@/components/incident/paths";
import type { Reader } from "@/components/incident/reader";
import { buttonClass } from "@/components/ui/button-class";
import { Link } from "@/components/ui/link";
import type { Subject } from "@/lib/model/share";
import { ShareButton } from "./share-button";

interface Props {
  subject: Subject;
  reader: Reader;
  timezone: string;
  /** False for a run with no result. */
  exportable?: boolean;
}

/** The ways to hand a run or an incident on. */
export function SubjectActions({ subject, reader, timezone, exportable = true }: Props): ReactNode {
  return (
    <div className="flex shrink-0 gap-2 print:hidden">
      <Link href={managerViewPath(subject)} title="See what managers see" className={buttonClass()}>
        <Eye aria-hidden />
        <span className={subject.kind === "run" ? "max-sm:sr-only" : undefined}>Manager view</span>
      </Link>
      {reader.mayChange && (
        <ShareButton key={subject.id} subject={subject} timezone={timezone} localOnly={reader.localOnly} />
      )}
      {exportable && <ExportMenu subject={subject} />}
    </div>
  );
}
