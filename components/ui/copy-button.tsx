"use client";

import { Check, Copy } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { useWithinBase } from "./link";
import { useHydrated } from "./hooks";

const LABELS = {
  idle: "Copy",
  copied: "Copied",
  refused: "Not allowed: select the text to copy it",
  failed: "Not copied",
};
const FEEDBACK_MS = 2500;

export function CopyButton({ source }: { source: { text: string } | { url: string } }): ReactNode {
  const hydrated = useHydrated();
  const withinBase = useWithinBase();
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
      // Safari allows a write only during the click, so the clipboard is handed a promise of the text.
      if ("url" in source)
        await navigator.clipboard.write([new ClipboardItem({ "text/plain": fetchText(withinBase(source.url)) })]);
      else await navigator.clipboard.writeText(source.text);
      setState("copied");
    } catch {
      setState("url" in source ? "failed" : "refused");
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

async function fetchText(url: string): Promise<Blob> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`The server answered with status ${response.status}.`);
  return new Blob([await response.text()], { type: "text/plain" });
}
