import { useSyncExternalStore } from "react";

const subscribeToNothing = () => (): void => undefined;

/** False until the page's scripts have taken over. Controls stay disabled until then, so that no click is dropped. */
export function useHydrated(): boolean {
  return useSyncExternalStore(
    subscribeToNothing,
    () => true,
    () => false,
  );
}
