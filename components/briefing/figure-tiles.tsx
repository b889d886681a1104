import type { ReactNode } from "react";
import type { Tone } from "@/components/ui/tone";
import type { Briefing } from "@/lib/model/briefing";
import { formatCount } from "@/lib/wording/count";
import { tilesOf } from "./tiles";

const INK: Record<Tone, string> = {
  good: "text-good-ink",
  bad: "text-bad-ink",
  warn: "text-warn-ink",
  info: "text-info-ink",
  neutral: "text-ink",
};

export function FigureTiles({ briefing }: { briefing: Briefing }): ReactNode {
  const tiles = tilesOf(briefing);
  if (tiles.length === 0) return null;
  return (
    <ul aria-label="Counts" className="flex flex-wrap gap-2 sm:gap-3">
      {tiles.map(({ label, count, tone }) => (
        <li
          key={label}
          className={`bg-card min-w-fit grow rounded-xl border py-2 sm:basis-0 sm:px-5 sm:py-4 print:py-2 ${tiles.length > 4 ? "basis-1/4" : "basis-0"} ${tiles.length === 4 ? "px-2.5" : "px-4"}`}
        >
          {count === null ? (
            <span className="text-muted block text-xl font-bold sm:text-3xl print:text-xl">
              <span aria-hidden>?</span>
              <span className="sr-only">Not known how many are</span>
            </span>
          ) : (
            <span className={`block text-xl font-bold tracking-tight sm:text-3xl print:text-xl ${INK[tone]}`}>
              {formatCount(count)}
            </span>
          )}{" "}
          <span className="text-muted block text-xs whitespace-nowrap sm:text-sm">{label}</span>
        </li>
      ))}
    </ul>
  );
}
