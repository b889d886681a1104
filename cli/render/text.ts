import { wrapWords } from "@/lib/wording/wrap";

// Control characters, and the marks that reverse the direction of text.
const UNSAFE = /[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu;

/** Makes data safe for a terminal, on one line. A record or an exception could otherwise redraw the screen. */
export function neutralise(text: string): string {
  return spellOutControls(text.replace(/[\t\n\r]+/g, " "));
}

/** The same for text whose lines and tabs matter. */
export function spellOutControls(text: string): string {
  return text.replace(UNSAFE, (character) =>
    "\t\n".includes(character) ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function wrap(text: string, width: number): string[] {
  return wrapWords(neutralise(text), width);
}
