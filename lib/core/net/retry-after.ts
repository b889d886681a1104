import { formatDuration } from "@/lib/wording/time";
import { PlainError } from "../evidence/source-error";

/** A server asked for a wait that does not fit into the call's time. */
export class RetryLater extends PlainError {
  constructor(
    name: string,
    readonly status: number,
    readonly waitMs: number,
  ) {
    const why = status === 429 ? "is limiting requests (429)" : `is unavailable for now (${status})`;
    super(
      `${name} ${why} and asks for a wait of ${formatDuration(waitMs)}, which is longer than this call has left.`,
      "Run again after that, or raise `limits.callTimeout` so that Rowtrace can wait.",
    );
  }
}

/** The wait that `Retry-After` asks for, in seconds or as a date. Null where there is none that can be read. */
export function retryAfterMs(headers: Headers, now: number = Date.now()): number | null {
  const value = headers.get("retry-after")?.trim() ?? "";
  if (/^\d{1,10}(\.\d+)?$/.test(value)) return Math.ceil(Number(value) * 1000);
  const until = httpDate(value);
  // The date is by the server's clock, so it is measured against that clock where the answer shows it.
  return until === null ? null : Math.max(0, until - (httpDate(headers.get("date") ?? "") ?? now));
}

function httpDate(text: string): number | null {
  // Date.parse would take almost anything, and would read the one form without a zone as local time.
  const ms = /^[a-z]{3}.* \d\d:\d\d:\d\d /i.test(text) ? Date.parse(text.replace(/(:\d\d \d{4})$/, "$1 GMT")) : NaN;
  return Number.isNaN(ms) ? null : ms;
}
