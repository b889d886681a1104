import type { ReactNode } from "react";
import { CopyButton } from "./copy-button";
import { highlight, type Language, type TokenKind } from "./highlight";

const TOKEN_CLASSES: Record<Exclude<TokenKind, "plain">, string> = {
  comment: "text-code-comment",
  string: "text-code-string",
  keyword: "text-code-keyword",
  number: "text-code-number",
};

interface Props {
  text: string;
  language: Language;
  label: string;
  /** Where `text` is an excerpt: the address of the whole, which is what Copy takes. */
  whole?: string;
}

export function CodeBlock({ text, language, label, whole }: Props): ReactNode {
  return (
    <div className="bg-code text-code-ink border-code-line overflow-hidden rounded-lg border scheme-dark">
      <div className="border-code-line flex items-center justify-between gap-3 border-b py-1 pr-1 pl-3">
        <span className="text-code-comment text-xs">{label}</span>
        <CopyButton source={whole === undefined ? { text } : { url: whole }} />
      </div>
      <pre
        role="group"
        aria-label={label}
        tabIndex={0}
        className="max-h-80 overflow-auto p-3 text-xs leading-5 wrap-anywhere whitespace-pre-wrap -outline-offset-2"
      >
        <code>
          {highlight(text, language).map((token, index) =>
            token.kind === "plain" ? (
              token.text
            ) : (
              <span key={index} className={TOKEN_CLASSES[token.kind]}>
                {token.text}
              </span>
            ),
          )}
        </code>
      </pre>
    </div>
  );
}
