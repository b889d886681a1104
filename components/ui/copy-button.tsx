"use client";

import { Check, Copy } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { useHydrated } from "./use-hydrated";

const LABELS = { idle: "Copy", copied: "Copied", refused: "Not allowed: select the text to copy it" };
const FEEDBACK_MS = 2500;

export function CopyButton({ text }: { text: string }): ReactNode {
  const hydrated = useHydrated();
  const [state, setState] = useState<keyof typeof LABELS>("idle");

  useEffect(() => {
    if (state !== "copied") return;
    const timer = setTimeout(setState, FEEDBACK_MS, "idle");
    return () => {
      clearTimeout(timer);
    };
  }, [state]);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setState("copied");
    } catch {
      setState("refused");
    }
  }

  const Icon = state === "copied" ? Check : Copy;
  return (
    <button
      type="button"
      disabled={!hydrated}
      onClick={() => void copy()}
      className="text-code-ink hover:bg-code-line inline-flex items-center gap-1.5 rounded-md px-2 py-1 text-xs font-medium"
    >
      <Icon aria-hidden className="size-3.5" />
      <span aria-live="polite">{LABELS[state]}</span>
    </button>
  );
}
