import { useRef, useState, type ReactNode } from "react";
import { Card, CardHeading } from "@/components/ui/card";
import { useKeepInView } from "@/components/ui/hooks";
import { AREA_COLOURS, BUCKET_ORDER, Swatch } from "@/components/verdict/buckets";
import { BUCKET_LABELS } from "@/lib/model/accounting";
import type { PartitionMap, RecordPreview } from "@/lib/model/offset-map";
import { formatCount, plural } from "@/lib/wording/count";
import { moveFocus } from "./arrow-keys";
import { DUPLICATE_STRIPES, PartitionRow } from "./partition-row";
import { RangeDetail } from "./range-detail";
import { RangeList } from "./range-list";
import { allRanges, standsOut, type MapRange } from "./ranges";

/** With more rows than this the map scrolls, and what matters could be out of sight. */
const ROWS_IN_SIGHT = 12;

interface Props {
  map: PartitionMap[];
  selected: MapRange | null;
  records: RecordPreview[];
  timezone: string;
  unit?: "row";
}

export function OffsetMap({ map, selected, records, timezone, unit }: Props): ReactNode {
  const [showAll, setShowAll] = useState(false);
  const list = useRef<HTMLUListElement>(null);
  useKeepInView(list, '[aria-pressed="true"]', selected?.key ?? null);

  const ranges = allRanges(map);
  const notable = ranges.filter((range) => standsOut(range.segment));
  const affected = new Set(
    map.filter((row) => row.problem !== null || row.quiet !== undefined || row.segments.some(standsOut)),
  );
  const canFilter = map.length > ROWS_IN_SIGHT && affected.size > 0 && affected.size < map.length;
  const rows =
    canFilter && !showAll ? map.filter((row) => affected.has(row) || row.partition === selected?.partition) : map;
  const tabStop = selected ?? notable[0] ?? allRanges(rows)[0];

  return (
    <Card aria-label="Offset map">
      <CardHeading
        aside={ranges.length > 0 && `${plural(map.length, "partition")} · click a range for its ${unit ?? "record"}s`}
      >
        Offset map
      </CardHeading>
      {map.length === 0 && <p className="text-muted">No offsets could be read. The stages marked Unknown say why.</p>}
      <ul
        ref={list}
        aria-label="Partitions. The arrow keys move between ranges."
        onKeyDown={moveFocus}
        className="-m-1 grid max-h-84 grid-cols-[auto_1fr_auto] gap-x-3 gap-y-2 overflow-y-auto p-1 empty:hidden"
      >
        {rows.map((row) => (
          <PartitionRow
            key={row.partition}
            map={row}
            selectedKey={selected?.partition === row.partition ? selected.key : null}
            tabStopKey={tabStop?.partition === row.partition ? tabStop.key : null}
          />
        ))}
      </ul>
      {ranges.length > 0 && <Legend ranges={ranges} />}
      {canFilter && (
        <label className="text-muted mt-2 flex w-fit items-center gap-1.5 text-xs">
          <input
            type="checkbox"
            checked={showAll}
            onChange={(event) => {
              setShowAll(event.target.checked);
            }}
          />
          Also show the partitions with nothing amiss ({formatCount(map.length - affected.size)})
        </label>
      )}
      <div id="range" className="mt-3.5 scroll-my-4 border-t pt-3.5 empty:hidden">
        {selected ? (
          <RangeDetail range={selected} notable={notable} records={records} timezone={timezone} unit={unit} />
        ) : (
          <RangeList ranges={notable} />
        )}
      </div>
    </Card>
  );
}

function Legend({ ranges }: { ranges: MapRange[] }): ReactNode {
  const entries = BUCKET_ORDER.filter((bucket) => ranges.some(({ segment }) => segment.bucket === bucket)).map(
    (bucket) => ({ label: BUCKET_LABELS[bucket], colour: AREA_COLOURS[bucket] }),
  );
  if (ranges.some(({ segment }) => segment.duplicates > 0)) {
    entries.push({ label: "with duplicates", colour: DUPLICATE_STRIPES });
  }
  return (
    <p className="text-muted mt-3 flex flex-wrap gap-x-4 gap-y-1 text-xs">
      {entries.map(({ label, colour }) => (
        <span key={label} className="flex items-center gap-1.5">
          <Swatch colour={colour} />
          {label}
        </span>
      ))}
      <span className="ml-auto">Small ranges are drawn wider</span>
    </p>
  );
}
