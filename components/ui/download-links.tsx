import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { buttonClass } from "./button-look";
import { Anchor } from "./link";

interface Props {
  /** What the files hold, such as "ranges". */
  subject: string;
  files: { format: string; href: string }[];
}

export function DownloadLinks({ subject, files }: Props): ReactNode {
  return (
    <div className="flex shrink-0 gap-2">
      {files.map(({ format, href }) => (
        <Anchor
          key={format}
          href={href}
          download
          aria-label={`Download ${subject} as ${format}`}
          className={buttonClass()}
        >
          <Download aria-hidden />
          {format}
        </Anchor>
      ))}
    </div>
  );
}
