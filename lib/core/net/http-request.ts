import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { pipeline, type Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { TlsSettings } from "@/lib/model/connections";
import { formatDuration } from "@/lib/wording/time";
import { endingIn, msLeft } from "../evidence/recorder";
import { messageOf, PlainError, SourceError } from "../evidence/source-error";
import { networkError, tlsOptions, type Peer } from "./tls";

/** A server asked for a wait that does not fit into the call's time. */
function waitTooLong(name: string, status: number, waitMs: number): PlainError {
  const why = status === 429 ? "is limiting requests (429)" : `is unavailable for now (${status})`;
  return new PlainError(
    `${name} ${why} and asks for a wait of ${formatDuration(waitMs)}, which is longer than this call has left.`,
    "Run again after that, or raise `limits.callTimeout` so that Rowtrace can wait.",
  );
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

/** Collects a response body, and gives up on one that passes the limit. */
export async function readBody(chunks: AsyncIterable<Uint8Array>, mostBytes: number): Promise<string> {
  const kept: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > mostBytes) {
      throw new PlainError(`The answer is larger than ${mostBytes / 2 ** 20} MiB.`, "Investigate a shorter window.");
    }
    kept.push(chunk);
  }
  return Buffer.concat(kept).toString("utf8");
}

const DEFAULT_LIMIT_MS = 30_000;
// "Retry-After: 0" must not turn into a flood.
const SHORTEST_WAIT_MS = 250;

/** What nginx, Go and Tomcat answer to plain text on a TLS port. */
export const saysItWantsTls = (body: string): boolean =>
  /plain HTTP request was sent to HTTPS|HTTP request to an HTTPS server|requires TLS/i.test(body);

interface HttpRequest {
  method?: "GET" | "POST";
  headers?: Record<string, string>;
  body?: string;
  /** The recorder's, or one from `endingIn`. Without one, the call has 30 s. */
  signal?: AbortSignal;
  tls?: TlsSettings | null;
  /** How messages name the server. By default its origin, since a path can be a secret. */
  name?: string;
  /** A sentence on the usual ports, for messages. */
  ports?: string;
  /** False to get a 429 or a 503 back as it is, for a caller that schedules its own tries. */
  waits?: boolean;
  /** Called as soon as the status is in, for a caller to whom it counts even if the body then fails. */
  onStatus?: (status: number) => void;
}

export interface HttpResponse {
  status: number;
  statusText: string;
  headers: Headers;
  text: string;
}

/**
 * One request to an address from the config. A redirect is not followed. A 429 or a 503 with `Retry-After` is tried
 * again after that wait, or fails if the call has too little time left. No answer throws `NetworkError`.
 */
export async function request(url: string, init: HttpRequest, mostBytes: number): Promise<HttpResponse> {
  const target = new URL(url);
  const { tls, ports, name = target.origin, signal = endingIn(DEFAULT_LIMIT_MS) } = init;
  const peer: Peer = { name, addressKey: "url", encrypted: target.protocol === "https:", tls, ports };
  const deadline = performance.now() + (msLeft(signal) ?? DEFAULT_LIMIT_MS);
  for (;;) {
    const response = await exchange(target, { ...init, signal }, peer, mostBytes);
    const { status, headers, text } = response;
    if (status === 400 && !peer.encrypted && saysItWantsTls(text)) throw networkError(text, peer, "wants-tls");
    const askedMs = init.waits !== false && (status === 429 || status === 503) ? retryAfterMs(headers) : null;
    if (askedMs === null) return response;
    const waitMs = Math.max(askedMs, SHORTEST_WAIT_MS);
    if (performance.now() + waitMs + SHORTEST_WAIT_MS > deadline) throw waitTooLong(name, status, waitMs);
    await sleep(waitMs, undefined, { signal });
  }
}

async function exchange(url: URL, init: HttpRequest, peer: Peer, mostBytes: number): Promise<HttpResponse> {
  const failure = (otherwise: SourceError): Error => {
    if (!init.signal?.aborted) return otherwise;
    if (init.signal.reason instanceof SourceError) return init.signal.reason;
    return new PlainError(`${peer.name} did not answer in time.`, "Check that it is up and can be reached from here.");
  };
  const message = await send(url, init).catch((error: unknown) => {
    throw failure(networkError(error, peer));
  });
  try {
    init.onStatus?.(message.statusCode ?? 0);
    const headers = new Headers();
    for (const [name, values = []] of Object.entries(message.headersDistinct)) {
      for (const value of values) headers.append(name, value);
    }
    const text = await readBody(decoded(message), mostBytes);
    return { status: message.statusCode ?? 0, statusText: message.statusMessage ?? "", headers, text };
  } catch (error) {
    message.destroy();
    if (error instanceof SourceError) throw error;
    const reason = `${peer.name} gave no complete answer: ${messageOf(error)}.`;
    throw failure(new PlainError(reason, "Look at its log, and that of any proxy in front of it, then run again."));
  }
}

// Node's own fetch cannot be given a CA or a client certificate.
function send(url: URL, init: HttpRequest): Promise<IncomingMessage> {
  const { method = "GET", body, signal, tls } = init;
  const headers = { "user-agent": "rowtrace", accept: "*/*", ...init.headers };
  // A connection of its own for each request: one kept from earlier may be closing, and a POST cannot be sent twice.
  const options = { method, headers, signal, agent: false };
  return new Promise((resolve, reject) => {
    const outgoing =
      url.protocol === "https:" ? https.request(url, { ...options, ...tlsOptions(tls) }) : http.request(url, options);
    outgoing.on("response", resolve).on("error", reject).end(body);
  });
}

function decoded(message: IncomingMessage): Readable {
  const encoding = message.headers["content-encoding"]?.toLowerCase() ?? "";
  if (!/^(br|(x-)?gzip|deflate)$/.test(encoding)) return message;
  // A failure reaches whoever reads the last stream.
  return pipeline(message, encoding === "br" ? createBrotliDecompress() : createUnzip(), () => undefined);
}

export function basicAuthorization(username: string, password: string | null): string {
  return `Basic ${Buffer.from(`${username}:${password ?? ""}`).toString("base64")}`;
}
