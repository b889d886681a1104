import { MAX_LOG_UPLOAD_BYTES } from "@/lib/model/adapter-log";

export const WINDOW_CHOICES = { "15m": "15 min", "1h": "1 hour", "6h": "6 hours", "24h": "24 hours", custom: "Custom" };

/** Giving nothing skips the upstream stage, unless the pipeline has a source to ask. */
const nothingGiven = (hasSource: boolean): string => (hasSource ? "Source" : "Skip");

export function upstreamChoices(hasSource: boolean): Record<Draft["upstream"], string> {
  return { none: nothingGiven(hasSource), count: "Count", ids: "Paste ids", idsFile: "Upload ids" };
}

export type TextName = "from" | "to" | "timezone" | "topic" | "count" | "ids" | "idColumn";
export type FieldName = TextName | "idsFile" | "adapterLog";

/** Everything entered, including under a choice that is no longer selected, so that going back to it loses nothing. */
export interface Draft extends Record<TextName, string> {
  window: keyof typeof WINDOW_CHOICES;
  upstream: "none" | "count" | "ids" | "idsFile";
  idsFile: File | null;
  adapterLog: File[];
  /** The config names no one topic. */
  mayHaveSeveral: boolean;
}

export interface FieldError {
  field: FieldName;
  message: string;
}

const whenBlank = (otherwise: string): Partial<Record<FieldName, string>> => ({
  from: "Enter the start of the window.",
  to: "Enter the end of the window.",
  timezone: "Enter a time zone, such as UTC.",
  count: `Enter how many records upstream produced, or choose ${otherwise}.`,
  ids: `Paste at least one id, or choose ${otherwise}.`,
  idsFile: `Choose a file of ids, or choose ${otherwise}.`,
});

export function emptyDraft(timezone: string, mayHaveSeveral = false): Draft {
  return {
    mayHaveSeveral,
    window: "1h",
    upstream: "none",
    timezone,
    topic: "",
    from: "",
    to: "",
    count: "",
    ids: "",
    idColumn: "",
    idsFile: null,
    adapterLog: [],
  };
}

/** The fields that the draft's choices put on screen. Only these are sent. */
export function activeFields({ window, upstream, adapterLog, mayHaveSeveral }: Draft): FieldName[] {
  const fields: FieldName[] = window === "custom" ? ["from", "to", "timezone"] : ["timezone"];
  if (upstream !== "none") fields.push(upstream, ...(mayHaveSeveral ? ["topic" as const] : []));
  if (upstream === "ids" || upstream === "idsFile") fields.push("idColumn");
  if (adapterLog.length > 0) fields.push("adapterLog");
  return fields;
}

/** The server takes a blank for "not given", which would start another run than the one the form shows. */
export function firstBlank(draft: Draft, hasSource: boolean): FieldError | null {
  const messages = whenBlank(nothingGiven(hasSource));
  for (const field of activeFields(draft)) {
    const message = messages[field];
    if (message && valuesOf(draft, field).length === 0) return { field, message };
  }
  return null;
}

export const LOG_LIMIT = `${MAX_LOG_UPLOAD_BYTES / 1024 / 1024} MiB`;

/** Found here, it is refused before it is uploaded. */
export function oversizedLog({ adapterLog }: Draft): FieldError | null {
  if (adapterLog.reduce((sum, { size }) => sum + size, 0) <= MAX_LOG_UPLOAD_BYTES) return null;
  const message = `The log is over ${LOG_LIMIT}. Gzip it, or give it to rowtrace investigate with --adapter-log.`;
  return { field: "adapterLog", message };
}

export function toFormData(pipeline: string, draft: Draft): FormData {
  const form = new FormData();
  form.set("pipeline", pipeline);
  if (draft.window !== "custom") form.set("last", draft.window);
  for (const field of activeFields(draft)) {
    for (const value of valuesOf(draft, field)) form.append(field, value);
  }
  return form;
}

function valuesOf(draft: Draft, field: FieldName): (string | File)[] {
  if (field === "adapterLog") return draft.adapterLog;
  if (field === "idsFile") return draft.idsFile ? [draft.idsFile] : [];
  return draft[field].trim() === "" ? [] : [draft[field]];
}
