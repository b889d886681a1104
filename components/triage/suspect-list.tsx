import { ScanSearch } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Paragraph } from "@/components/ui/prose";
import type { Suspect } from "@/lib/model/plan";
import { describePlace } from "@/lib/wording/plan";

export const SUSPECTS_NOTE = "A suspect is inferred from the table's column types. ClickHouse was not asked about it.";

export function SuspectList({ suspects }: { suspects: Suspect[] }): ReactNode {
  if (suspects.length === 0) return null;
  return (
    <ul aria-label="Suspects" className="flex flex-col gap-2 wrap-anywhere">
      {suspects.map((suspect, index) => (
        <li key={index} className="bg-sunken flex flex-col gap-1 rounded-lg px-3 py-2">
          <div className="text-muted flex flex-wrap items-center gap-x-2 gap-y-1 text-xs">
            <Badge tone="warn" icon={ScanSearch}>
              Inferred
            </Badge>
            <span>{describePlace(suspect)}</span>
            {suspect.id !== null && (
              <span>
                id <code className="text-ink">{suspect.id}</code>
              </span>
            )}
          </div>
          <Paragraph text={suspect.problem} />
        </li>
      ))}
    </ul>
  );
}
