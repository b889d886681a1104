import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { SelectionLink } from "@/components/run/navigation";
import { AREA_COLOURS, BUCKET_ORDER, Swatch } from "@/components/verdict/buckets";
import { plural } from "@/lib/wording/count";
import { describeContent, describeOffsets, type MapRange } from "./ranges";

const RANGES_LISTED = 4;

/** The gravest ranges in words, which are easier to read off and to tap than a sliver of the map. */
export function RangeList({ ranges }: { ranges: MapRange[] }): ReactNode {
  if (ranges.length === 0) return null;
  const gravestFirst = ranges.toSorted((a, b) => rank(a) - rank(b));
  return (
    <ul aria-label="Ranges to look at" className="-m-2 text-[13px]">
      {gravestFirst.slice(0, RANGES_LISTED).map(({ key, partition, segment }) => (
        <li key={key}>
          <SelectionLink
            change={{ range: key }}
            reveal="range"
            className="hover:bg-sunken flex items-center gap-2 rounded-md px-2 py-1.5"
          >
            <Swatch colour={AREA_COLOURS[segment.bucket]} />
            <span className="min-w-0 flex-1 wrap-anywhere">
              <span className="font-semibold">{describeContent(segment)}</span>{" "}
              <span className="text-muted">
                in partition {partition}, {describeOffsets(segment)}
              </span>
            </span>
            <ChevronRight aria-hidden className="text-muted size-4 shrink-0" />
          </SelectionLink>
        </li>
      ))}
      {ranges.length > RANGES_LISTED && (
        <li className="text-muted px-2 py-1.5 text-xs">
          And {plural(ranges.length - RANGES_LISTED, "more range")}. Open one to step through them all.
        </li>
      )}
    </ul>
  );
}

function rank({ segment }: MapRange): number {
  const harmless = segment.bucket === "present" || segment.bucket === "byDesign";
  return BUCKET_ORDER.indexOf(segment.bucket) + (harmless ? BUCKET_ORDER.length : 0);
}
