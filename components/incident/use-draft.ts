import { useState } from "react";
import { useReader } from "@/components/shell/reader";
import { useHydrated } from "@/components/ui/hooks";

// A browser may refuse storage, or have no room. The draft then lasts as long as the page.
function attempt<T>(action: (storage: Storage) => T): T | null {
  try {
    return action(window.sessionStorage);
  } catch {
    return null;
  }
}

/** Typed text that outlasts a look at another page, a reload or a new sign-in of its author, until the tab is closed. */
export function useDraft(name: string): [text: string, setText: (text: string) => void] {
  const key = `rowtrace:draft:${useReader().member?.name ?? ""}:${name}`;
  const hydrated = useHydrated();
  const [typed, setTyped] = useState<string | null>(null);
  if (typed === null && hydrated) setTyped(attempt((storage) => storage.getItem(key)) ?? "");
  const setText = (text: string): void => {
    setTyped(text);
    attempt((storage) => {
      if (text === "") storage.removeItem(key);
      else storage.setItem(key, text);
    });
  };
  return [typed ?? "", setText];
}
