import { defaultRangeExtractor, useVirtualizer, type Range } from "@tanstack/react-virtual";
import { useCallback, useEffect, type RefObject } from "react";
import { useHydrated } from "@/components/ui/hooks";

/** Up to this many rows are all drawn, so that the browser can search and print them. */
const MOST_DRAWN_WHOLE = 100;
const DRAWN_BY_SERVER = 50;
const OVERSCAN = 6;

interface Options {
  frame: RefObject<HTMLElement | null>;
  count: number;
  /** About how high a row is. Each one is measured as it is drawn. */
  rowPx: number;
  startAt: number;
  /** A row that stays drawn when it is out of sight, since it holds the focus. */
  pinned: number | null;
  onSight: ((first: number, last: number) => void) | undefined;
}

interface DrawnRows {
  /** Each with the height of the rows that were left out before it. */
  rows: { index: number; gapPx: number }[];
  restPx: number;
  measure: ((row: HTMLElement | null) => void) | undefined;
  scrollTo: (index: number) => void;
}

export function useDrawnRows({ frame, count, rowPx, startAt, pinned, onSight }: Options): DrawnRows {
  const hydrated = useHydrated();
  const windowed = count > MOST_DRAWN_WHOLE;
  // eslint-disable-next-line react-hooks/incompatible-library -- The React Compiler, which this is about, is not in use.
  const virtualizer = useVirtualizer({
    count,
    enabled: windowed,
    overscan: OVERSCAN,
    getScrollElement: () => frame.current,
    estimateSize: () => rowPx,
    // Its synchronous render can fall inside React's own, when a row is measured as it mounts.
    useFlushSync: false,
    rangeExtractor: useCallback(
      (range: Range) => {
        const indexes = defaultRangeExtractor(range);
        if (pinned === null || pinned >= range.count || indexes.includes(pinned)) return indexes;
        return [...indexes, pinned].sort((a, b) => a - b);
      },
      [pinned],
    ),
  });
  const scrollTo = useCallback(
    (index: number) => {
      const element = frame.current;
      if (!element) return;
      if (index === 0) element.scrollTo({ top: 0 });
      else if (windowed) virtualizer.scrollToIndex(index, { align: "start" });
      else {
        const top = (row: number): number =>
          element.querySelector<HTMLElement>(`[data-index="${row}"]`)?.offsetTop ?? 0;
        element.scrollTo({ top: top(index) - top(0) });
      }
    },
    [frame, windowed, virtualizer],
  );

  const items = windowed && hydrated ? virtualizer.getVirtualItems() : [];
  const first = windowed ? Math.max((virtualizer.range?.startIndex ?? startAt) - OVERSCAN, 0) : 0;
  const last = Math.min(windowed ? (virtualizer.range?.endIndex ?? startAt) + OVERSCAN : count, count - 1);
  useEffect(() => {
    onSight?.(first, last);
  }, [onSight, first, last]);

  if (items.length === 0) {
    const from = windowed ? startAt : 0;
    const length = windowed ? Math.min(DRAWN_BY_SERVER, count - from) : count;
    const rows = Array.from({ length }, (_, step) => ({ index: from + step, gapPx: 0 }));
    return { rows, restPx: 0, measure: undefined, scrollTo };
  }
  return {
    rows: items.map(({ index, start }, position) => ({ index, gapPx: start - (items[position - 1]?.end ?? 0) })),
    restPx: virtualizer.getTotalSize() - (items.at(-1)?.end ?? 0),
    measure: virtualizer.measureElement,
    scrollTo,
  };
}
