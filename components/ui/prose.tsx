import type { ReactNode } from "react";

/** Plain text in which `backticked` spans are code. Nothing else is markup: the text may quote a record or an error. */
export function Prose({ text }: { text: string }): ReactNode {
  return text.split(/`([^`]+)`/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <code key={index} className="bg-neutral/15 rounded-sm box-decoration-clone px-1 text-[0.9em]">
        {part}
      </code>
    ),
  );
}
