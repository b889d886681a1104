import { curlCommand } from "@/lib/core/evidence/curl";
import type { Answer, Recorder } from "@/lib/core/evidence/recorder";
import { PlainError, SourceError } from "@/lib/core/evidence/source-error";
import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import { request } from "@/lib/core/net/http-request";
import { attempt, InputError } from "@/lib/input/errors";
import { MAX_ID_BYTES } from "@/lib/input/ids/limits";
import { normaliseText } from "@/lib/input/text";
import type { Observed } from "@/lib/model/observed";
import type { FieldMapping, HttpConnection, HttpUpstream } from "@/lib/model/pipeline";
import type { UpstreamClaim } from "@/lib/model/request";
import type { Window } from "@/lib/model/time";
import { shellWord } from "@/lib/wording/shell";
import { countFromAnswer, idsFromAnswer, remarksOn, type HttpAnswer } from "./http-claim";
import { fillWindow } from "./placeholders";

const isPublic = (header: string): boolean => header.toLowerCase() === "accept";

export function readHttp(
  source: HttpUpstream,
  identity: FieldMapping[],
  window: Window,
  recorder: Recorder,
): Promise<Observed<UpstreamClaim>> {
  const { connection, gives } = source;
  recorder.redactor.learn(connection.token);
  for (const [name, value] of Object.entries(connection.headers)) {
    if (isPublic(name)) continue;
    recorder.redactor.learn(value);
    // A service may echo the credentials of "Basic …" without the scheme.
    recorder.redactor.learn(value.split(" ").at(-1) ?? null);
  }
  const url = new URL(connection.url + fillWindow(source.path, "http", window, encodeURIComponent)).href;
  const text = commandFor(connection, url);
  const call = { source: "upstream", title: `Upstream ${gives}`, text, address: connection.url } as const;
  return recorder.record(call, async (signal) => {
    const answer = await get(source, url, signal);
    const claim = attempt(() => interpret(answer, source, identity));
    if (!(claim instanceof InputError)) return claim;
    throw new SourceError(
      `The answer cannot be read as ${gives === "count" ? "a count" : "ids"}. ${claim.message}`,
      `Paste the command in the evidence to see the answer.${claim.field === "idColumn" ? " The id column is `upstream.idColumn`." : ""}`,
    );
  });
}

function interpret(answer: HttpAnswer, source: HttpUpstream, identity: FieldMapping[]): Answer<UpstreamClaim> {
  if (source.gives === "count") {
    const count = countFromAnswer(answer, source);
    return { value: { kind: "count", count }, columns: [source.field ?? "count"], rows: [[count]] };
  }
  const ids = idsFromAnswer(answer, source, identity);
  return {
    value: { kind: "ids", ids },
    columns: identity.map(({ column }) => column),
    rows: ids,
    cells: HOLDS_NO_CONTENT,
  };
}

/** Secrets are left to shell variables: UPSTREAM_TOKEN, and for a header such as X-Api-Key, UPSTREAM_X_API_KEY. */
function commandFor({ token, headers, tls }: HttpConnection, url: string): string {
  const lines = Object.entries(headers).map(([name, value]) =>
    isPublic(name) ? shellWord(`${name}: ${value}`) : `"${name}: $UPSTREAM_${name.toUpperCase().replaceAll("-", "_")}"`,
  );
  if (token !== null) lines.push('"Authorization: Bearer $UPSTREAM_TOKEN"');
  return [curlCommand(url, tls, "-sSg"), ...lines].join(" -H ");
}

async function get({ connection, gives }: HttpUpstream, url: string, signal: AbortSignal): Promise<HttpAnswer> {
  const { token, tls } = connection;
  const headers = { ...connection.headers, ...(token !== null && { authorization: `Bearer ${token}` }) };
  const response = await request(url, { headers, signal, tls, name: connection.url }, MAX_ID_BYTES);
  // 202, 204 and 206 are successes too, but none of them is the whole answer.
  if (response.status !== 200) {
    const status = `${response.status} ${response.statusText}`.trim();
    throw new PlainError(`${connection.url} answered ${status}.`, remedyFor(response.status, gives));
  }
  const body = normaliseText(response.text);
  const contentType = response.headers.get("content-type")?.toLowerCase() ?? "";
  checkIsData(body, gives);
  return { contentType, body, remarks: remarksOn(url, response.headers) };
}

function checkIsData(body: string, gives: HttpUpstream["gives"]): void {
  if (body.trim() === "") {
    throw new PlainError(
      "The answer is empty, which a failure could be too.",
      `For a window with no records, have the endpoint answer ${gives === "count" ? "0" : "[] or a header line"}.`,
    );
  }
  if (/^\s*</.test(body)) {
    throw new PlainError(
      "The answer is HTML or XML, such as a sign-in or error page.",
      `Check the path in \`upstream.${gives}\`, and the connection's \`token\` or \`headers\`.`,
    );
  }
}

function remedyFor(status: number, gives: HttpUpstream["gives"]): string {
  if (status < 300) return "Have the endpoint answer 200 with everything in the window, even when that is nothing.";
  if (status < 400) return "Redirects are not followed. Put the final address in the connection's `url`.";
  if (status === 401 || status === 403) return "Check the upstream connection's `token` or `headers`.";
  if (status === 429 || status >= 500) return "Look at the service's log, then run again.";
  return `Check the path and the parameters in \`upstream.${gives}\`.`;
}
