import type { ReactNode } from "react";

/** A tint marks out a name. Behind several lines of a quoted error it is only noise. */
const TINTED_CHARS = 60;

/** Plain text in which `backticked` spans are code. Nothing else is markup: the text may quote a record or an error. */
export function Prose({ text }: { text: string }): ReactNode {
  return text.split(/`([^`]+)`/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <code
        key={index}
        className={`text-ink text-[0.88em] ${part.length > TINTED_CHARS ? "" : "bg-neutral/15 rounded-sm box-decoration-clone px-1"}`}
      >
        {part}
      </code>
    ),
  );
}

export function Paragraph({ text, className }: { text: string; className?: string }): ReactNode {
  return (
    <p className={className}>
      <Prose text={text} />
    </p>
  );
}
