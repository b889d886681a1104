import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { runFilePath } from "@/components/api/client";
import { withQuery } from "@/components/shell/paths";
import { buttonClass } from "@/components/ui/button-look";
import { FileLink } from "./file-link";

interface Props {
  runId: string;
  list: string;
  /** What the files hold, where the list's name does not say it. */
  subject?: string;
  filter?: Record<string, string | null>;
}

/** One of a run's lists in each format that it comes in. */
export function DownloadLinks({ runId, list, subject = list, filter = {} }: Props): ReactNode {
  return (
    <div className="flex shrink-0 gap-2">
      {["CSV", "JSON"].map((format) => (
        <FileLink
          key={format}
          href={withQuery(runFilePath(runId, `${list}.${format.toLowerCase()}`), filter)}
          aria-label={`Download ${subject} as ${format}`}
          className={buttonClass()}
        >
          <Download aria-hidden />
          {format}
        </FileLink>
      ))}
    </div>
  );
}
