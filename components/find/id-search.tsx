"use client";

import { LoaderCircle, Search, X } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { answerTo, ApiError } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { Button } from "@/components/ui/button";
import { Paragraph } from "@/components/ui/prose";
import { PROGRESS_TYPE, type IdSearchResult } from "@/lib/model/id-search";
import { listed } from "@/lib/wording/count";
import { describeGaps, describeReach } from "@/lib/wording/id-search";
import { FoundCard } from "./found-card";

async function follow(ids: string[], signal: AbortSignal, onChange: (soFar: IdSearchResult) => void): Promise<void> {
  const headers = { "Content-Type": "application/json", Accept: PROGRESS_TYPE };
  const { body } = await answerTo("/api/v1/find", { method: "POST", headers, body: JSON.stringify({ ids }), signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let [rest, isDone] = ["", false];
  for (let read = await reader?.read(); read?.done === false; read = await reader?.read().catch(() => undefined)) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop() ?? "";
    const last = lines.at(-1);
    if (last === undefined) continue;
    const soFar = JSON.parse(last) as IdSearchResult;
    ({ isDone } = soFar);
    onChange(soFar);
  }
  if (!isDone) throw new ApiError("The search broke off. The server's log may say why.");
}

export function IdSearch({ ids, startsItself }: { ids: string[]; startsItself: boolean }): ReactNode {
  const [isOn, setOn] = useState(startsItself);
  const [search, setSearch] = useState<IdSearchResult | null>(null);
  const [error, setError] = useState<Error | null>(null);
  useEffect(() => {
    if (!isOn) return;
    const cancel = new AbortController();
    follow(ids, cancel.signal, setSearch).then(
      () => {
        setOn(false);
      },
      (failure: unknown) => {
        if (cancel.signal.aborted) return;
        setError(failure as Error);
        setOn(false);
      },
    );
    return () => {
      cancel.abort();
    };
  }, [ids, isOn]);
  const toggle = (): void => {
    if (!isOn) setSearch(null);
    setError(null);
    setOn(!isOn);
  };
  const gaps = search ? describeGaps(search) : [];
  const state = isOn ? "Searching. " : search?.isDone === false ? "Stopped before the end. " : "";
  return (
    <>
      <div className="flex items-start justify-between gap-4">
        <div className="min-w-0">
          <h1 className="text-2xl font-bold tracking-tight wrap-anywhere">Where is {listed(ids, 3)}?</h1>
          <p role="status" className="text-muted mt-1">
            {isOn && <LoaderCircle aria-hidden className="mr-1.5 -mt-0.5 inline size-4 motion-safe:animate-spin" />}
            {state}
            {search && describeReach(search)}
          </p>
        </div>
        <Button
          icon={isOn ? X : Search}
          onClick={toggle}
          label={isOn ? "Cancel" : search ? "Search again" : "Search"}
        />
      </div>
      <ErrorNotice error={error} />
      {search?.results.map((found) => (
        <FoundCard key={JSON.stringify([found.id, found.pipeline, found.topic])} found={found} />
      ))}
      {gaps.length > 0 && (
        <details open={search?.results.some(({ pipeline }) => pipeline === null)} className="text-muted wrap-anywhere">
          <summary className="w-fit rounded-xs font-medium">What could not be searched</summary>
          {gaps.map((gap) => (
            <Paragraph key={gap} className="mt-1.5" text={gap} />
          ))}
        </details>
      )}
    </>
  );
}
