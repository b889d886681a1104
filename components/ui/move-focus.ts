import type { KeyboardEvent } from "react";

type Destinations = Partial<Record<string, Element | null>>;

/** For a row that is one tab stop: Left, Right, Home and End move the focus within it. `more` adds other keys. */
export function moveFocus(event: KeyboardEvent, more: Destinations = {}): void {
  const from = event.target;
  if (!(from instanceof HTMLElement) || event.altKey || event.ctrlKey || event.metaKey) return;
  const destinations: Destinations = {
    ArrowLeft: from.previousElementSibling,
    ArrowRight: from.nextElementSibling,
    Home: from.parentElement?.firstElementChild,
    End: from.parentElement?.lastElementChild,
    ...more,
  };
  const to = destinations[event.key];
  if (!(to instanceof HTMLElement)) return;
  event.preventDefault();
  to.focus();
}
