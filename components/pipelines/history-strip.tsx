"use client";

import { CircleHelp, Hourglass, LoaderCircle, Wrench, type LucideIcon } from "lucide-react";
import { useState, type ReactNode } from "react";
import { runPath } from "@/components/shell/paths";
import { useZone } from "@/components/shell/preferences";
import { Link } from "@/components/ui/link";
import { moveFocus } from "@/components/ui/move-focus";
import { TONE_WASH } from "@/components/ui/tone";
import { OUTCOME_LOOKS } from "@/components/verdict/badges";
import { plural } from "@/lib/wording/count";
import { formatWindow } from "@/lib/wording/time";
import type { Mark } from "./marks";

interface Props {
  noun: "check" | "run";
  /** Newest first. They are drawn the other way round. */
  marks: Mark[];
  zone: string;
  /** The newest is old, so nothing is drawn green. */
  stale?: boolean;
}

function lookOf({ look }: Mark, stale: boolean): { icon: LucideIcon; paint: string } {
  if (look === "running") return { icon: LoaderCircle, paint: TONE_WASH.info };
  if (look === "pending") return { icon: Hourglass, paint: TONE_WASH.info };
  if (look === "repaired") return { icon: Wrench, paint: TONE_WASH.warn };
  if (look === "no-result") return { icon: CircleHelp, paint: TONE_WASH.neutral };
  const { icon, tone } = OUTCOME_LOOKS[look];
  if (stale && tone === "good") return { icon, paint: TONE_WASH.neutral };
  // Trouble is solid and the rest is pale, so that it stands out without colour too.
  const solid = { bad: "bg-bad-ink text-card", warn: "bg-warn-ink text-card", neutral: "bg-neutral-ink text-card" };
  return { icon, paint: tone === "good" || tone === "info" ? TONE_WASH[tone] : solid[tone] };
}

/** One tab stop however long it is. Arrow keys, Home and End move within it. */
export function HistoryStrip({ noun, marks, zone, stale = false }: Props): ReactNode {
  const shownZone = useZone(zone);
  const [stopKey, setStopKey] = useState<string | null>(null);
  const [pointedKey, setPointedKey] = useState<string | null>(null);
  const stop = marks.find(({ key }) => key === stopKey) ?? marks[0];
  const pointed = marks.find(({ key }) => key === pointedKey);
  const describe = ({ window, words }: Mark): string => `${formatWindow(window, shownZone)} ${shownZone}: ${words}`;
  const leave = (): void => {
    setPointedKey(null);
  };
  if (!stop) return null;
  const label = marks.length > 1 ? `Last ${plural(marks.length, noun)}` : `One ${noun}`;
  return (
    <div className="flex min-w-0 flex-col gap-1.5">
      <div
        role="toolbar"
        aria-label={label}
        onKeyDown={moveFocus}
        onMouseLeave={leave}
        onBlur={leave}
        className="flex flex-wrap gap-0.5"
      >
        {marks.toReversed().map((mark) => {
          const { icon: Icon, paint } = lookOf(mark, stale);
          const props = {
            "aria-label": describe(mark),
            tabIndex: mark === stop ? 0 : -1,
            onMouseEnter: () => {
              setPointedKey(mark.key);
            },
            onFocus: () => {
              setStopKey(mark.key);
              setPointedKey(mark.key);
            },
            className: `grid h-7 w-6 place-items-center rounded-sm focus-visible:z-1 ${paint}`,
            children: <Icon aria-hidden strokeWidth={2.75} className="size-3" />,
          };
          return mark.runId === null ? (
            <span key={mark.key} role="img" {...props} />
          ) : (
            <Link
              key={mark.key}
              href={runPath(mark.runId)}
              {...props}
              className={`${props.className} ring-ink hover:ring-1`}
            />
          );
        })}
      </div>
      <p aria-hidden className="text-muted text-xs sm:truncate">
        {pointed ? describe(pointed) : label + (marks.length > 1 ? ", oldest first" : " so far")}
      </p>
    </div>
  );
}
