"use client";

import { Search } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { ApiError, call } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { useFinalChange } from "@/components/api/queries";
import { runPath } from "@/components/shell/paths";
import { useZone } from "@/components/shell/preferences";
import { Button } from "@/components/ui/button";
import { bound, Field, TextArea, TextField } from "@/components/ui/fields";
import { Form } from "@/components/ui/form";
import { useHydrated } from "@/components/ui/hooks";
import { Segmented } from "@/components/ui/segmented";
import { Notice } from "@/components/ui/tone";
import {
  activeFields,
  emptyDraft,
  firstBlank,
  LOG_LIMIT,
  oversizedLog,
  toFormData,
  upstreamChoices,
  WINDOW_CHOICES,
  type Draft,
  type FieldError,
  type TextName,
} from "./draft";

interface Props {
  pipeline: string;
  timezone: string;
  hasIdentity: boolean;
  /** What the configured upstream source gives, in words. Null without one. */
  source: string | null;
  /** Whether the pipeline ends in a search index, which canal-adapter writes. */
  takesLog: boolean;
  mayHaveSeveral: boolean;
}

export function StartRunForm(props: Props): ReactNode {
  const { pipeline, timezone, source, takesLog } = props;
  const hydrated = useHydrated();
  // Only what was touched is held, so the zone follows the header's until it is edited.
  const [edits, setEdits] = useState<Partial<Draft>>({});
  const draft = { ...emptyDraft(useZone(timezone), props.mayHaveSeveral), ...edits };
  const request = async (): Promise<{ id: string }> => {
    const mistake = firstBlank(draft, source !== null) ?? oversizedLog(draft);
    if (mistake) throw new ApiError(mistake.message, mistake.field);
    return call("/api/v1/runs", { method: "POST", body: toFormData(pipeline, draft) });
  };
  const start = useFinalChange(request, ({ id }) => runPath(id));

  const editor: DraftEditor = {
    draft,
    error: placeError(start.error, draft),
    update: (change) => {
      setEdits((current) => ({ ...current, ...change }));
      if (start.error) start.reset();
    },
  };

  return (
    <Form error={start.error} onSubmit={start.send}>
      <fieldset disabled={!hydrated} className="flex min-w-0 flex-col gap-4">
        <WindowFields editor={editor} />
        <UpstreamFields {...props} editor={editor} />
        {takesLog && <AdapterLogField editor={editor} />}
        {!editor.error && <ErrorNotice error={start.error} />}
        <Button type="submit" variant="primary" icon={Search} busy={start.busy}>
          Start run
        </Button>
      </fieldset>
    </Form>
  );
}

/** Null where the error is about no field on screen. It is then shown above the button. */
function placeError(error: Error | null, draft: Draft): FieldError | null {
  if (!(error instanceof ApiError)) return null;
  const field = activeFields(draft).find((active) => active === error.field);
  return field ? { field, message: error.message } : null;
}

const FILE_INPUT =
  "control text-muted file:bg-neutral-wash file:text-ink file:mr-3 file:rounded-md file:px-2.5 file:py-1 file:font-medium";

interface DraftEditor {
  draft: Draft;
  error: FieldError | null;
  update: (change: Partial<Draft>) => void;
}

function WindowFields({ editor }: { editor: DraftEditor }): ReactNode {
  // Only the browser's list is offered: the server's may differ, and the two renders have to agree.
  const zones = useHydrated() ? new Set(["UTC", ...Intl.supportedValuesOf("timeZone")]) : [];
  const custom = editor.draft.window === "custom";
  return (
    <>
      <Segmented
        legend={custom ? "Window" : "Window, ending now"}
        options={WINDOW_CHOICES}
        value={editor.draft.window}
        onChange={(window) => {
          editor.update({ window });
        }}
      />
      {custom && (
        <div className="grid grid-cols-1 gap-3 sm:grid-cols-2">
          <TextField {...bind(editor, "from")} label="From" placeholder="YYYY-MM-DD HH:MM" hint="Included." />
          <TextField {...bind(editor, "to")} label="To" placeholder="YYYY-MM-DD HH:MM" hint="Not included." />
        </div>
      )}
      <TextField
        {...bind(editor, "timezone")}
        label="Time zone"
        list="time-zones"
        hint="A custom window is read in this zone, unless its times carry an offset."
      />
      <datalist id="time-zones">
        {[...zones].map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </>
  );
}

function UpstreamFields({ editor, hasIdentity, source }: Props & { editor: DraftEditor }): ReactNode {
  const { draft, update } = editor;
  const byIds = draft.upstream === "ids" || draft.upstream === "idsFile";
  return (
    <>
      <div>
        <Segmented
          legend={source === null ? "What upstream produced (optional)" : "What upstream produced"}
          options={upstreamChoices(source !== null)}
          value={draft.upstream}
          onChange={(upstream) => {
            update({ upstream });
          }}
        />
        <p className="text-muted mt-1.5 text-xs">{upstreamHint(draft, source)}</p>
      </div>
      {byIds && !hasIdentity && (
        <Notice tone="warn">
          Ids can be matched only once this pipeline has an <code>identity</code> in the config. A count works without.
        </Notice>
      )}
      {draft.upstream === "count" && (
        <TextField {...bind(editor, "count")} label="Records produced in the window" inputMode="numeric" />
      )}
      {draft.upstream === "ids" && (
        <TextArea
          label="Ids"
          hint="One a line, or CSV, TSV or JSON."
          {...bind(editor, "ids")}
          rows={6}
          className="font-mono"
        />
      )}
      {/* Hidden and not removed: a file input cannot be given its file back. */}
      <div hidden={draft.upstream !== "idsFile"}>
        <Field label="File of ids" hint="One id a line, or CSV, TSV or JSON." error={errorOf(editor, "idsFile")}>
          {(control) => (
            <input
              {...control}
              type="file"
              onChange={(event) => {
                update({ idsFile: event.target.files?.[0] ?? null });
              }}
              className={FILE_INPUT}
            />
          )}
        </Field>
      </div>
      {byIds && (
        <TextField {...bind(editor, "idColumn")} label="Id column" hint="Needed only where there are several." />
      )}
      {activeFields(draft).includes("topic") && (
        <TextField {...bind(editor, "topic")} label="Topic" hint="Needed only where the pipeline has several." />
      )}
    </>
  );
}

function AdapterLogField({ editor }: { editor: DraftEditor }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const chosen = editor.draft.adapterLog.length;
  const hint = `One or more files, plain or gzipped, up to ${LOG_LIMIT} in all. Their times are read in the zone above.`;
  const remove = (): void => {
    editor.update({ adapterLog: [] });
    if (input.current) input.current.value = "";
    input.current?.focus();
  };
  return (
    <Field label="Adapter log (optional)" hint={hint} error={errorOf(editor, "adapterLog")}>
      {(control) => (
        <div className="flex items-center gap-2">
          <input
            {...control}
            ref={input}
            type="file"
            multiple
            onChange={(event) => {
              editor.update({ adapterLog: [...(event.target.files ?? [])] });
            }}
            className={`${FILE_INPUT} min-w-0`}
          />
          {chosen > 0 && <Button onClick={remove}>Remove</Button>}
        </div>
      )}
    </Field>
  );
}

function upstreamHint({ upstream }: Draft, source: string | null): string {
  if (source === null) return "A count or the ids can show records that never reached Kafka.";
  if (upstream === "none") return `The run asks the configured source: ${source}.`;
  return "The run uses this, and does not ask the configured source.";
}

function bind(editor: DraftEditor, field: TextName) {
  return {
    error: errorOf(editor, field),
    spellCheck: false,
    autoComplete: "off",
    ...bound(editor.draft[field], (text) => {
      editor.update({ [field]: text });
    }),
  };
}

function errorOf({ error }: DraftEditor, field: FieldError["field"]): string | undefined {
  return error?.field === field ? error.message : undefined;
}
