import { Layers2, PencilOff } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { BUCKET_LABELS, type Accounting, type Bucket } from "@/lib/model/accounting";
import { formatCount, plural } from "@/lib/wording/count";
import { BUCKET_COLOURS, BUCKET_MEANINGS, BUCKET_ORDER, ROW_MEANINGS, Swatch } from "./buckets";

/** For these a zero is itself an answer. */
const ALWAYS_LISTED: readonly Bucket[] = ["present", "lost", "deadLettered", "pending", "unknown"];

export function AccountingBar({ accounting, unit }: { accounting: Accounting; unit?: "row" }): ReactNode {
  const filled = BUCKET_ORDER.filter((bucket) => accounting[bucket] > 0);
  // canal-adapter has no dead letters, and an index holds an id only once.
  const empty = ALWAYS_LISTED.filter((bucket) => accounting[bucket] === 0 && !(unit && bucket === "deadLettered"));
  const duplicates = plural(accounting.duplicates, "duplicate");
  return (
    <div>
      <div aria-hidden className="empty:bg-neutral-wash flex h-3 gap-0.5 overflow-hidden rounded-full">
        {filled.map((bucket) => (
          <div
            key={bucket}
            title={`${formatCount(accounting[bucket])} ${BUCKET_LABELS[bucket]}`}
            className="min-w-3.5 basis-0"
            style={{ flexGrow: accounting[bucket], background: BUCKET_COLOURS[bucket] }}
          />
        ))}
      </div>
      <ul aria-label="Accounting" className="text-muted mt-3 flex flex-wrap items-center gap-x-5 gap-y-1.5">
        {[...filled, ...empty].map((bucket) => (
          <li
            key={bucket}
            title={(unit ? ROW_MEANINGS : BUCKET_MEANINGS)[bucket]}
            className="flex items-center gap-1.5"
          >
            <Swatch colour={BUCKET_COLOURS[bucket]} />
            <span>
              <span className={accounting[bucket] > 0 ? "text-ink font-semibold" : undefined}>
                {formatCount(accounting[bucket])}
              </span>{" "}
              {BUCKET_LABELS[bucket]}
            </span>
          </li>
        ))}
        {!unit && (
          <li title="Surplus rows. They are counted apart, so they never hide a loss." className="flex sm:ml-auto">
            {accounting.duplicates > 0 ? (
              <Badge tone="warn" icon={Layers2}>
                {duplicates}
              </Badge>
            ) : (
              duplicates
            )}
          </li>
        )}
        {accounting.altered ? (
          <li title="Rows that are there, with a wrong value." className="flex">
            <Badge tone="warn" icon={PencilOff}>
              {formatCount(accounting.altered)} altered
            </Badge>
          </li>
        ) : null}
      </ul>
    </div>
  );
}
