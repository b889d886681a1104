import type { Progress } from "@/lib/model/run-state";
import { clip } from "@/lib/wording/count";
import { neutralise } from "./layout";

const ERASE_LINE = "\r\x1b[2K";

interface Terminal {
  isTTY?: boolean;
  columns?: number;
  write: (text: string) => unknown;
}

/** One line that rewrites itself. It writes nothing to a pipe or a file. */
export function progressLine(stream: Terminal): {
  show: (progress: Progress) => void;
  say: (text: string) => void;
  clear: () => void;
} {
  const draw = (text: string) => {
    if (stream.isTTY && process.env.TERM !== "dumb") stream.write(ERASE_LINE + clip(text, (stream.columns || 80) - 1));
  };
  return {
    show: ({ stepsDone, stepsTotal, activity }) => {
      draw(`[${stepsDone}/${stepsTotal}] ${neutralise(activity)}`);
    },
    say: draw,
    clear: () => {
      draw("");
    },
  };
}
