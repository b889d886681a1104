import { memo, type ReactNode } from "react";
import { select } from "@/components/run/navigation";
import { useHydrated } from "@/components/ui/hooks";
import { Paragraph } from "@/components/ui/prose";
import { AREA_COLOURS } from "@/components/verdict/buckets";
import type { MapSegment, PartitionMap } from "@/lib/model/offset-map";
import { formatCount } from "@/lib/wording/count";
import { hasWrongRows, describeContent, describeOffsets, rangeKey, sizeOf, standsOut } from "./ranges";

interface PlacedSegment {
  segment: MapSegment;
  leftPercent: number;
  widthPercent: number;
}

const LEAST_WIDTH_PERCENT = 2;
/** With many segments the least width shrinks, so that this much of the row at most is not to scale. */
const MOST_RESERVED_PERCENT = 50;
const PRECISION = 1_000_000_000n;

/** Gives each segment a least width and shares the rest out by offsets, so that 1 record in a billion still shows. */
export function layOut(segments: MapSegment[]): PlacedSegment[] {
  const total = segments.reduce((sum, segment) => sum + span(segment), 0n);
  const least = Math.min(LEAST_WIDTH_PERCENT, MOST_RESERVED_PERCENT / segments.length);
  const shared = 100 - least * segments.length;
  let edge = 0;
  return segments.map((segment) => {
    const share = Number((span(segment) * PRECISION) / total) / Number(PRECISION);
    const placed = { segment, leftPercent: edge, widthPercent: least + shared * share };
    edge += placed.widthPercent;
    return placed;
  });
}

function span({ firstOffset, lastOffset }: MapSegment): bigint {
  return BigInt(lastOffset) - BigInt(firstOffset) + 1n;
}

export const DUPLICATE_STRIPES = "repeating-linear-gradient(135deg, var(--color-warn) 0 25%, transparent 25% 50%)";

interface Props {
  map: PartitionMap;
  /** Both are null unless the range is in this row, so that a selection renders no other row again. */
  selectedKey: string | null;
  tabStopKey: string | null;
}

export const PartitionRow = memo(function PartitionRow({ map, selectedKey, tabStopKey }: Props): ReactNode {
  const hydrated = useHydrated();
  const { partition, segments, problem, quiet } = map;
  const note = problem ?? quiet;
  const records = segments.reduce((sum, segment) => sum + sizeOf(segment), 0);
  return (
    <li className="col-span-3 grid grid-cols-subgrid items-center text-xs">
      <span className="text-muted font-mono">p{partition}</span>
      {segments.length === 0 ? (
        <span className="text-muted rounded-sm border border-dashed px-2 text-[11px] leading-4">
          {problem === null ? "No records in the window" : "Could not be read"}
        </span>
      ) : (
        <div data-track className="relative isolate h-4.5">
          {layOut(segments).map(({ segment, leftPercent, widthPercent }) => {
            const key = rangeKey(partition, segment);
            const label = `Partition ${partition}, ${describeOffsets(segment)}: ${describeContent(segment)}`;
            return (
              <button
                key={key}
                type="button"
                title={label}
                aria-label={label}
                aria-pressed={key === selectedKey}
                tabIndex={key === tabStopKey ? 0 : -1}
                disabled={!hydrated}
                onClick={() => {
                  select({ range: key }, "range");
                }}
                className={standsOut(segment) ? "map-range z-1 min-w-0.75" : "map-range"}
                style={{
                  left: `${leftPercent.toFixed(3)}%`,
                  width: `${widthPercent.toFixed(3)}%`,
                  backgroundColor: AREA_COLOURS[segment.bucket],
                  backgroundImage: hasWrongRows(segment) ? DUPLICATE_STRIPES : undefined,
                }}
              />
            );
          })}
        </div>
      )}
      <span className={`text-right tabular-nums ${quiet ? "text-warn-ink font-semibold" : "text-muted"}`}>
        {problem === null ? formatCount(records) : "?"}
      </span>
      {note !== undefined && <Paragraph className="text-warn-ink col-start-2 mt-1 wrap-anywhere" text={note} />}
    </li>
  );
});
