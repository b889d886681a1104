import { STATUS_CODES } from "node:http";
import { endingIn } from "@/lib/core/evidence/recorder";
import { Redactor } from "@/lib/core/evidence/redaction";
import { messageOf, SourceError } from "@/lib/core/evidence/source-error";
import { request, retryAfterMs } from "@/lib/core/net/http-request";
import { learnTlsSecrets } from "@/lib/core/net/tls";
import { fieldsOf } from "@/lib/kafka/records/json";
import type { Webhook } from "@/lib/model/alert";

const TIMEOUT_MS = 10_000;
const MOST_BYTES = 64 * 1024;
/** A slip of the receiver's must not silence it for days. */
const LONGEST_WAIT_MS = 3_600_000;

export interface WebhookFailure {
  /** The cause and the fix, with no part of the address. */
  message: string;
  /** What the webhook asked for, or 0. */
  retryAfterMs: number;
}

/** One POST of JSON. Null where the webhook took it. */
export async function callWebhook(
  webhook: Webhook,
  body: object,
  ownHeaders: Record<string, string>,
  timeoutMs: number = TIMEOUT_MS,
): Promise<WebhookFailure | null> {
  const { url, token, tls } = webhook;
  const name = `The webhook ${webhook.name}`;
  const headers = {
    "content-type": "application/json",
    ...(token && { authorization: `Bearer ${token}` }),
    ...webhook.headers,
    ...ownHeaders,
  };
  const limit = new AbortController();
  const abort = (): void => {
    limit.abort();
  };
  // After other work has held the event loop, timers fire before sockets are read. An answer that came must count.
  const timer = setTimeout(() => setImmediate(abort), timeoutMs);
  // Where the body cannot be read, the status decides.
  let answered = 0;
  const onStatus = (status: number): void => {
    answered = status;
  };
  const refusal = (word?: string): string => {
    const status = [answered, STATUS_CODES[answered], word && `(${cleaned(word, webhook)})`].filter(Boolean);
    return `${name} answered ${status.join(" ")}. ${remedyFor(answered, webhook)}`;
  };
  try {
    const signal = endingIn(timeoutMs, limit.signal);
    const init = { method: "POST", body: JSON.stringify(body), headers, tls, name, signal, onStatus } as const;
    const response = await request(url, { ...init, waits: false }, MOST_BYTES);
    if (isSuccess(response.status)) {
      const refused = refusalIn(response.text);
      if (refused === null) return null;
      const remedy = `Look that up in the receiver's documentation, and check that it takes the connection's \`format\`, which is ${webhook.format}.`;
      return {
        message: `${name} answered ${response.status}, but refused the message with ${refused}. ${remedy}`,
        retryAfterMs: 0,
      };
    }
    // A body can repeat the request, so only a bare word such as Slack's `channel_is_archived` is passed on.
    const word = /^[a-z]+(_[a-z]+){1,6}$/.exec(response.text.trim())?.[0];
    return { message: refusal(word), retryAfterMs: Math.min(LONGEST_WAIT_MS, retryAfterMs(response.headers) ?? 0) };
  } catch (error) {
    if (isSuccess(answered)) return null;
    const said = error instanceof SourceError ? `${error.message} ${error.remedy}` : `${name}: ${messageOf(error)}`;
    return { message: answered > 0 ? refusal() : cleaned(said, webhook), retryAfterMs: 0 };
  } finally {
    clearTimeout(timer);
  }
}

const isSuccess = (status: number): boolean => status >= 200 && status < 300;

/** DingTalk and WeCom refuse with a 200 and an `errcode`, and Feishu with a `code` and a `msg`. Their words can repeat the request. */
function refusalIn(body: string): string | null {
  const { errcode, code, msg } = fieldsOf(body);
  if (typeof errcode === "number" && errcode !== 0) return `errcode ${errcode}`;
  // Other receivers report success as `"code": 200`, or as any code with "ok".
  if (typeof code !== "number" || code === 0 || isSuccess(code)) return null;
  return typeof msg === "string" && !/^(ok|success)/i.test(msg) ? `code ${code}` : null;
}

function remedyFor(status: number, { format }: Webhook): string {
  if (status < 400) return "Redirects are not followed. Write the final address as the connection's `url`.";
  if (status === 401 || status === 403)
    return "Check the connection's `token` or `headers`, and the whole of its `url`.";
  if (status === 404 || status === 410) return "Check the connection's `url`, and that the webhook still exists.";
  if (status === 405) return "The connection's `url` must be one that takes a POST.";
  if (status === 429) return "It is limiting requests.";
  if (status === 408 || status >= 500) return "Look at the receiver's log.";
  return `Check that it takes the connection's \`format\`, which is ${format}.`;
}

function cleaned(text: string, { url, token, headers, tls }: Webhook): string {
  const redactor = new Redactor();
  const { hostname, pathname, searchParams, password } = new URL(url);
  // Some services put the secret in the host's name.
  const host = /^(localhost|[\d.]+|\[.*\])$/.test(hostname) ? null : hostname;
  const long = pathname.split("/").filter((part) => part.length >= 12);
  for (const secret of [url, host, password, token, ...long, ...searchParams.values(), ...Object.values(headers)]) {
    redactor.learn(secret);
  }
  learnTlsSecrets(tls, redactor);
  return redactor.clean(text);
}
