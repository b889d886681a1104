"use client";

import { useMutation } from "@tanstack/react-query";
import { Search } from "lucide-react";
import { useRouter } from "next/navigation";
import { useEffect, useRef, useState, type ReactNode } from "react";
import { ApiError, call } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { runPath } from "@/components/shell/paths";
import { Button } from "@/components/ui/button";
import { useHydrated } from "@/components/ui/hooks";
import { activeFields, emptyDraft, firstBlank, oversizedLog, toFormData, type Draft, type FieldError } from "./draft";
import { AdapterLogField, UpstreamFields, WindowFields, type DraftEditor } from "./draft-fields";

interface Props {
  pipeline: string;
  timezone: string;
  hasIdentity: boolean;
  /** What the configured upstream source gives, in words. Null without one. */
  source: string | null;
  /** Whether the pipeline ends in a search index, which canal-adapter writes. */
  takesLog: boolean;
}

export function StartRunForm({ pipeline, timezone, hasIdentity, source, takesLog }: Props): ReactNode {
  const router = useRouter();
  const hydrated = useHydrated();
  const form = useRef<HTMLFormElement>(null);
  const [draft, setDraft] = useState(() => emptyDraft(timezone));
  const start = useMutation({
    mutationFn: async (submitted: Draft) => {
      const mistake = firstBlank(submitted, source !== null) ?? oversizedLog(submitted);
      if (mistake) throw new ApiError(mistake.message, mistake.field);
      return call<{ id: string }>("/api/v1/runs", { method: "POST", body: toFormData(pipeline, submitted) });
    },
    onSuccess: ({ id }) => {
      router.push(runPath(id));
    },
  });

  // Focus takes a screen reader to the message, and everyone else to where the fix goes.
  useEffect(() => {
    if (start.error) form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
  }, [start.error]);

  const editor: DraftEditor = {
    draft,
    error: placeError(start.error, draft),
    update: (change) => {
      setDraft((current) => ({ ...current, ...change }));
      if (start.isError) start.reset();
    },
  };

  return (
    <form
      ref={form}
      onSubmit={(event) => {
        event.preventDefault();
        start.mutate(draft);
      }}
    >
      <fieldset disabled={!hydrated} className="flex min-w-0 flex-col gap-4">
        <WindowFields editor={editor} />
        <UpstreamFields editor={editor} hasIdentity={hasIdentity} source={source} />
        {takesLog && <AdapterLogField editor={editor} />}
        {!editor.error && <ErrorNotice error={start.error} />}
        <Button type="submit" variant="primary" icon={Search} busy={start.isPending || start.isSuccess}>
          Start run
        </Button>
      </fieldset>
    </form>
  );
}

/** Null where the error is about no field on screen. It is then shown above the button. */
function placeError(error: Error | null, draft: Draft): FieldError | null {
  if (!(error instanceof ApiError)) return null;
  const field = activeFields(draft).find((active) => active === error.field);
  return field ? { field, message: error.message } : null;
}
