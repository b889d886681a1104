import { usePathname, useSearchParams } from "next/navigation";
import type { ComponentProps, MouseEvent, ReactNode } from "react";

/** Null takes a value out of the address. What is left out stays as it is. */
export type SelectionChange = Partial<Record<"stage" | "evidence" | "range", string | null>>;

export function changedQuery(current: string, change: SelectionChange): string {
  const query = new URLSearchParams(current);
  for (const [name, value] of Object.entries(change)) {
    if (value === null) query.delete(name);
    else query.set(name, value);
  }
  return query.size > 0 ? `?${query.toString()}` : "";
}

/**
 * Changes the selection without asking the server: the page already holds the whole run, and Next passes the new
 * address on to `useSearchParams`. `reveal` is the id of the element that shows the result.
 */
export function select(change: SelectionChange, reveal?: string): void {
  const { pathname, search } = window.location;
  const query = changedQuery(search, change);
  if (query !== search) window.history.pushState(null, "", pathname + query);
  if (reveal) bringIntoSight(reveal);
}

/** Moves the page only when the result would otherwise go unnoticed, as it does on a phone. */
function bringIntoSight(id: string): void {
  const top = document.getElementById(id)?.getBoundingClientRect().top;
  if (top === undefined || (top >= 0 && top < window.innerHeight * 0.8)) return;
  const behavior = window.matchMedia("(prefers-reduced-motion: reduce)").matches ? "instant" : "smooth";
  // A frame later the new content has given the page its new height.
  requestAnimationFrame(() => {
    window.scrollBy({ top: top - window.innerHeight * 0.35, behavior });
  });
}

interface Props extends Omit<ComponentProps<"a">, "href" | "onClick"> {
  change: SelectionChange;
  reveal?: string;
}

/** A real link, so that it can be copied or opened in a new tab, and works before the scripts have loaded. */
export function SelectionLink({ change, reveal, ...rest }: Props): ReactNode {
  const href = usePathname() + changedQuery(useSearchParams().toString(), change);
  function follow(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    select(change, reveal);
  }
  return <a {...rest} href={href} onClick={follow} />;
}
