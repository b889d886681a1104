import type { FailureCause } from "@/lib/model/adapter-log";
import type { Entry } from "./entries";

/** Whom an entry says it is about. */
export interface Naming {
  destination: string | null;
  indexes: string[] | null;
}

export interface Failure extends Pick<FailureCause, "type" | "field"> {
  text: string;
  /** The index refused a document for what it holds, and so will refuse it every time that the bulk is sent. */
  lasting: boolean;
}

export type LogEvent =
  | ({ kind: "message" | "row" | "row-error" | "subscribed" } & Naming)
  | ({ kind: "failure" | "skipped-item" } & Failure)
  | { kind: "request"; actions: number }
  | { kind: "retry" | "acknowledged" | "stopped" | "not-loaded" | "start" };

const NAME = String.raw`[\w.-]{1,255}`;
// A row may have a column named `destination` too, but not with these neighbours.
const DML_DESTINATION = new RegExp(`"destination":"(${NAME})","(?:es":\\d{10}|groupId":)`);
const ROW_ERROR = new RegExp(String.raw`^sync error, es index: ([^\s,]+)(?:, DML ?: Dml\{destination='(${NAME})')?`);
const ROW = new RegExp(String.raw`^\w+ table \w+ [\w ]+, destination: ?(${NAME}), table: \S+, index: ([^\s,]+)`);
const SUBSCRIBED = new RegExp(`^=+> (?:Start to connect|Subscribe) destination: (${NAME})`);
const LOADED = /^Load canal adapter: es\w* (succeed|failed)/;
const BULK_REQUEST = /^curl -iX POST '[^']*\/_bulk[^']*' -d '\{/;
const COMMIT_ERROR = /^(?:[\w.]+Exception: )*ES sync commit error:? ?/;
const WRITER = /(?:AdapterProcessor|Worker|ESConnection|ES\w*Template)$/;

const TYPE = /\btype=(\w{1,60}_exception)\b|^(?:[a-z]\w*\.)*([A-Z]\w{0,60}(?:Exception|Error))\b/g;
const WRAPPERS = /^(?:Runtime|Execution|Elasticsearch|OpenSearch|RemoteTransport)Exception$/;
const FIELD =
  /(?:object mapping for|failed to parse(?: field)?|mapper(?: for)?|dynamic introduction of|existing mapping for|\bField) \[([^\]\s]{1,200})\]/i;
const REASON = /^\w+Exception\[\w+ exception \[type=\w+, reason=(.*?)\]\](?:; nested: |$)/;
const LASTING = /mapp(?:er|ing)|document_?parsing|illegal_?argument/i;

function failureOf({ message, exception }: Entry): Failure {
  const said = message === "null" && exception !== null ? exception : message;
  const text = said.replace(/^(?:java\.lang\.RuntimeException: )+/, "").replace(COMMIT_ERROR, "");
  const types = [text, exception ?? ""].flatMap((part) => [...part.matchAll(TYPE)].map(([, a, b]) => a ?? b ?? ""));
  const type = types.find((name) => !WRAPPERS.test(name)) ?? null;
  const lasting = COMMIT_ERROR.test(message) && LASTING.test(type ?? text);
  return {
    type,
    field: lasting ? (FIELD.exec(text)?.[1] ?? null) : null,
    text: REASON.exec(text)?.[1] ?? text,
    lasting,
  };
}

function errorOf(entry: Entry): LogEvent | null {
  const { message, logger } = entry;
  const row = ROW_ERROR.exec(message);
  if (row) return { kind: "row-error", destination: row[2] ?? null, indexes: [row[1] ?? ""] };
  if (/Error sync but ACK!$/.test(message)) return { kind: "acknowledged" };
  if (/Error sync and rollback, execute times: ?\d+$/.test(message)) return { kind: "retry" };
  if (message.startsWith("Retry fail, turn switch off")) return { kind: "stopped" };
  if (message.startsWith("finish turn off switch")) return null;
  if (COMMIT_ERROR.test(message)) return { kind: "failure", ...failureOf(entry) };
  if (!WRITER.test(logger)) return null;
  const failure = failureOf(entry);
  // An update of a document that is not there is logged, and its batch goes on.
  return { kind: /^document_?missing/i.test(failure.type ?? "") ? "skipped-item" : "failure", ...failure };
}

/** What an entry means. Rows are quoted in the log, so a phrase counts only in its own place. */
export function eventOf(entry: Entry): LogEvent | null {
  const { message, level, indexes } = entry;
  if (message.startsWith("DML: ")) {
    return { kind: "message", destination: DML_DESTINATION.exec(message)?.[1] ?? null, indexes };
  }
  const loaded = LOADED.exec(message)?.[1];
  if (loaded) return { kind: loaded === "succeed" ? "start" : "not-loaded" };
  const row = ROW.exec(message);
  if (row) return { kind: "row", destination: row[1] ?? null, indexes: [row[2] ?? ""] };
  if (level === "ERROR") return errorOf(entry);
  if (BULK_REQUEST.test(message)) return { kind: "request", actions: entry.actionLines + 1 };
  const destination = SUBSCRIBED.exec(message)?.[1];
  return destination ? { kind: "subscribed", destination, indexes: null } : null;
}
