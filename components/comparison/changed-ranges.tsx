import type { ReactNode } from "react";
import { DataTable } from "@/components/table/data-table";
import { BUCKET_LABELS } from "@/lib/model/accounting";
import type { Change, ChangedRange } from "@/lib/model/incident";

const COLUMNS = ["change", "partition", "first offset", "last offset", "before", "after"];

/** In the order of the table: what needs work comes first. */
const CHANGE_LABELS: Record<Change, string> = {
  stillMissing: "still missing",
  undecided: "undecided",
  recovered: "recovered",
};

export function ChangedRanges({ ranges }: { ranges: ChangedRange[] }): ReactNode {
  const rows = Object.entries(CHANGE_LABELS).flatMap(([wanted, label]) =>
    ranges
      .filter(({ change }) => change === wanted)
      .map(({ partition, firstOffset, lastOffset, before, after }) => [
        label,
        String(partition),
        firstOffset,
        lastOffset,
        BUCKET_LABELS[before],
        after === null ? "not seen" : BUCKET_LABELS[after],
      ]),
  );
  return (
    <div className="min-w-0">
      <h3 className="mb-2 font-semibold">Ranges that were missing</h3>
      <DataTable label="Ranges that were missing" columns={COLUMNS} rows={rows} />
    </div>
  );
}
