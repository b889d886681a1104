"use client";

import { useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { ApiError, incidentApiPath, send } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { useChange } from "@/components/api/queries";
import { useReader } from "@/components/shell/reader";
import { Button } from "@/components/ui/button";
import { bound, TextArea } from "@/components/ui/fields";
import { Form } from "@/components/ui/form";
import { useHydrated } from "@/components/ui/hooks";
import { Segmented } from "@/components/ui/segmented";
import type { NoteAudience } from "@/lib/model/incident";

// A browser may refuse storage, or have no room. The draft then lasts as long as the page.
function attempt<T>(action: (storage: Storage) => T): T | null {
  try {
    return action(window.sessionStorage);
  } catch {
    return null;
  }
}

/** Typed text that outlasts a look at another page, a reload or a new sign-in of its author, until the tab is closed. */
function useDraft(name: string): [text: string, setText: (text: string) => void] {
  const key = `rowtrace:draft:${useReader().member?.name ?? ""}:${name}`;
  const hydrated = useHydrated();
  const [typed, setTyped] = useState<string | null>(null);
  if (typed === null && hydrated) setTyped(attempt((storage) => storage.getItem(key)) ?? "");
  const setText = (text: string): void => {
    setTyped(text);
    attempt((storage) => {
      if (text === "") storage.removeItem(key);
      else storage.setItem(key, text);
    });
  };
  return [typed ?? "", setText];
}

const AUDIENCES: Record<NoteAudience, string> = { engineers: "Engineers only", everyone: "Everyone" };

const HINTS: Record<NoteAudience, string> = {
  engineers: "Investigators and engineers' links see it. Ctrl+Enter sends.",
  everyone: "Managers and viewers see it too, so leave out ids and errors. Ctrl+Enter sends.",
};

function submitOnCtrlEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}

// `crypto.randomUUID` is missing on a page that is served without TLS.
const randomId = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-").padEnd(16, "0");

/** Without a refusal from Rowtrace itself, it may be only the answer that was lost. */
const wasRefused = (error: Error | null): boolean => error instanceof ApiError && (error.status ?? 500) < 500;

export function NoteForm({ incidentId }: { incidentId: string }): ReactNode {
  const hydrated = useHydrated();
  const [text, setText] = useDraft(`note:${incidentId}`);
  const [audience, setAudience] = useState<NoteAudience>("engineers");
  const unconfirmed = useRef<{ id: string; text: string; audience: NoteAudience }>(null);
  const save = useChange(
    () => {
      const last = unconfirmed.current;
      unconfirmed.current =
        last?.text === text && last.audience === audience ? last : { id: randomId(), text, audience };
      return send("POST", `${incidentApiPath(incidentId)}/notes`, unconfirmed.current);
    },
    () => {
      unconfirmed.current = null;
      setText("");
      // The next note may hold an id or an error, so showing one to everyone is chosen each time.
      setAudience("engineers");
    },
  );
  return (
    <Form
      aria-label="New note"
      className="mt-4 border-t pt-4 print:hidden"
      onKeyDown={submitOnCtrlEnter}
      onSubmit={save.send}
    >
      <fieldset disabled={!hydrated} className="flex min-w-0 flex-col gap-3">
        <TextArea
          label="Note"
          hint={HINTS[audience]}
          readOnly={save.busy}
          placeholder="What you found, tried or decided"
          {...bound(text, setText)}
          className="field-sizing-content max-h-96 min-h-20"
        />
        <ErrorNotice error={save.error}>
          {wasRefused(save.error)
            ? "The note was not saved."
            : "The note may not have been saved. Adding it again will not store it twice."}
        </ErrorNotice>
        <div className="flex flex-wrap items-end justify-between gap-3">
          <div className="w-56">
            <Segmented legend="Who sees it" options={AUDIENCES} value={audience} onChange={setAudience} />
          </div>
          <Button type="submit" variant="primary" busy={save.busy}>
            Add note
          </Button>
        </div>
      </fieldset>
    </Form>
  );
}
