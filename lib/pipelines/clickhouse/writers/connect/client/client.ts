import { setTimeout as sleep } from "node:timers/promises";
import type { z } from "zod";
import { curlCommand } from "@/lib/core/evidence/curl";
import type { Answer, Recorder } from "@/lib/core/evidence/recorder";
import { PlainError, SourceError } from "@/lib/core/evidence/source-error";
import { basicAuthorization, request, type HttpResponse } from "@/lib/core/net/http-request";
import { learnTlsSecrets } from "@/lib/core/net/tls";
import type { ConnectApi, ConnectConnection } from "@/lib/model/connections";
import type { Observed } from "@/lib/model/observed";
import { apiOf, errorSchema, WORDS } from "./api";

const LARGEST_ANSWER_BYTES = 8 * 2 ** 20;
const RETRY_DELAYS_MS = [250, 500, 1000, 2000];
// A worker answers 409 to reads during a rebalance, and 500 when it is slow. A 429 that gets here named no wait.
const PASSING = new Set([409, 429, 500]);

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message would quote the text, which may hold a password.
    return undefined;
  }
}

const baseOf = ({ url }: ConnectConnection): string => url.replace(/\/+$/, "");
const schemeOf = (connection: ConnectConnection): string => (apiOf(connection) === "aiven" ? "aivenv1" : "Bearer");

export function curlFor(connection: ConnectConnection, path: string): string {
  const { username, token, tls } = connection;
  // Given a user alone, curl asks for the password.
  const command = curlCommand(baseOf(connection) + path, tls, "-sS", ...(username === null ? [] : ["-u", username]));
  return token === undefined ? command : `${command} -H "Authorization: ${schemeOf(connection)} $CONNECT_TOKEN"`;
}

/** Signs in to one of the three APIs and explains its refusals. Only GET is ever sent. */
export class ConnectClient {
  readonly api: ConnectApi;
  readonly base: string;
  readonly #authorization: string | null;

  constructor(
    private readonly connection: ConnectConnection,
    readonly recorder: Recorder,
  ) {
    const { username, password, token = null } = connection;
    this.api = apiOf(connection);
    this.base = baseOf(connection);
    const basic = username === null ? null : basicAuthorization(username, password);
    this.#authorization = token === null ? basic : `${schemeOf(connection)} ${token}`;
    for (const secret of [password, token, basic?.split(" ")[1] ?? null]) recorder.redactor.learn(secret);
    learnTlsSecrets(connection.tls, recorder.redactor);
  }

  get<Body, T>(
    title: string,
    path: string,
    schema: z.ZodType<Body>,
    interpret: (body: Body) => Answer<T>,
  ): Promise<Observed<T>> {
    const call = {
      source: "connect",
      title,
      text: curlFor(this.connection, path),
      address: this.base,
      live: true,
    } as const;
    return this.recorder.record(call, async (signal) => {
      const body = schema.safeParse(await this.#fetchJson(path, signal));
      if (body.success) return interpret(body.data);
      throw new PlainError(
        `${this.base} answered with something other than ${this.api === "connect" ? "Kafka Connect" : WORDS[this.api].name}'s JSON.`,
        this.#checkUrl(),
      );
    });
  }

  async #fetchJson(path: string, signal: AbortSignal): Promise<unknown> {
    const init = {
      headers: { accept: "application/json", ...(this.#authorization && { authorization: this.#authorization }) },
      signal,
      tls: this.connection.tls,
      name: `${WORDS[this.api].name} at ${this.base}`,
      ports: this.api === "connect" ? "A worker's REST port is 8083 by default." : "",
    };
    for (let tries = 0; ; tries++) {
      const response = await request(this.base + path, init, LARGEST_ANSWER_BYTES);
      if (response.status >= 200 && response.status < 300) return parseJson(response.text);
      const delayMs = PASSING.has(response.status) ? RETRY_DELAYS_MS[tries] : undefined;
      if (delayMs === undefined) throw this.#refusal(response, path);
      await sleep(delayMs, undefined, { signal });
    }
  }

  #refusal({ status, statusText, text }: HttpResponse, path: string): SourceError {
    const { name, signIn, permission, trouble } = WORDS[this.api];
    const message = errorSchema.safeParse(parseJson(text)).data;
    const answered = `${name} answered ${status}: ${(message ?? statusText).replace(/\.$/, "")}.`;
    if (status === 401) {
      const why = this.#authorization ? "did not accept the credentials" : "wants credentials, and none are set";
      return new PlainError(`${name} answered 401: it ${why}.`, signIn);
    }
    if (status === 403) return new SourceError(answered, permission);
    // A 404 that is not in the API's own words comes from some other server.
    if (status === 404 && (message === undefined || !path.startsWith("/connectors/"))) {
      return new SourceError(answered, this.#checkUrl());
    }
    if (status === 404) return new SourceError(answered, this.checkName());
    if (status === 409)
      return new SourceError(answered, "The workers are rebalancing. Run again when they have settled.");
    if (status === 429) return new SourceError(answered, "It is limiting requests. Run again in a minute.");
    if (status < 400)
      return new SourceError(answered, "Put the address that it redirects to in the connection's `url`.");
    return new SourceError(answered, status < 500 ? this.#checkUrl() : trouble);
  }

  checkName(): string {
    return `Check the name in \`consumer.connector\`: ${this.base}/connectors lists them.`;
  }

  #checkUrl(): string {
    return `Check that the connection's \`url\` is ${WORDS[this.api].address}.`;
  }
}
