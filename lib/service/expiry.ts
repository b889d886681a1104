import { parseDurationMs } from "@/lib/input/duration";
import { InputError } from "@/lib/input/errors";
import { blame } from "./parse-input";

const LONGEST_LIFE_MS = 3650 * 86_400_000;

/** When a link or a token that lasts for the typed duration ends. Null for `never`. */
export function expiryAfter(expiresIn: string): string | null {
  if (expiresIn.toLowerCase() === "never") return null;
  return blame("expiresIn", () => {
    const ms = parseDurationMs(expiresIn);
    if (ms > LONGEST_LIFE_MS) throw new InputError("That is over ten years. Write never for one that does not expire.");
    return new Date(Date.now() + ms).toISOString();
  });
}
