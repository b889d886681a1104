import type { KeyboardEvent } from "react";

/** The map is one tab stop however many ranges it has. Arrow keys, Home and End move the focus within it. */
export function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const from = event.target;
  if (!(from instanceof HTMLButtonElement) || event.altKey || event.ctrlKey || event.metaKey) return;
  const to = destination(event.key, from, event.currentTarget);
  if (!(to instanceof HTMLElement)) return;
  event.preventDefault();
  to.focus();
}

function destination(key: string, from: HTMLElement, map: HTMLElement): Element | null | undefined {
  const tracks = [...map.querySelectorAll("[data-track]")];
  const row = tracks.findIndex((track) => track === from.parentElement);
  switch (key) {
    case "ArrowLeft":
      return from.previousElementSibling;
    case "ArrowRight":
      return from.nextElementSibling;
    case "Home":
      return tracks[row]?.firstElementChild;
    case "End":
      return tracks[row]?.lastElementChild;
    case "ArrowUp":
      return inLineWith(from, tracks[row - 1]);
    case "ArrowDown":
      return inLineWith(from, tracks[row + 1]);
    default:
      return null;
  }
}

function inLineWith(from: HTMLElement, track: Element | undefined): Element | undefined {
  const middle = from.offsetLeft + from.offsetWidth / 2;
  return [...(track?.querySelectorAll("button") ?? [])].findLast((range) => range.offsetLeft <= middle);
}
