import { useEffect, useSyncExternalStore, type RefObject } from "react";

const subscribeToNothing = () => (): void => undefined;

/** False until the page's scripts have taken over. Controls stay disabled until then, so that no click is dropped. */
export function useHydrated(): boolean {
  return useSyncExternalStore(
    subscribeToNothing,
    () => true,
    () => false,
  );
}

/** When `key` changes, scrolls the frame to its element that matches. `scrollIntoView` would move the page as well. */
export function useKeepInView(frame: RefObject<HTMLElement | null>, selector: string, key: string | null): void {
  useEffect(() => {
    const outer = frame.current?.getBoundingClientRect();
    const inner = frame.current?.querySelector(selector)?.getBoundingClientRect();
    if (!outer || !inner || (inner.top >= outer.top && inner.bottom <= outer.bottom)) return;
    frame.current?.scrollBy({ top: inner.top - outer.top - (outer.height - inner.height) / 2 });
  }, [frame, selector, key]);
}
