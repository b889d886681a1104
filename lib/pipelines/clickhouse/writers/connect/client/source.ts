import { setTimeout as sleep } from "node:timers/promises";
import type { z } from "zod";
import { curlCommand } from "@/lib/core/evidence/curl";
import type { Answer, Recorder } from "@/lib/core/evidence/recorder";
import { PlainError, SourceError } from "@/lib/core/evidence/source-error";
import { causeIn } from "@/lib/core/evidence/stack-trace";
import { HOLDS_NO_CONTENT, showing } from "@/lib/core/masking/cells";
import { maskMessage } from "@/lib/core/masking/message";
import { basicAuthorization, request, type HttpResponse } from "@/lib/core/net/http-request";
import { learnTlsSecrets } from "@/lib/core/net/tls";
import type { ConnectApi } from "@/lib/model/connections";
import { CONNECTOR_CONFIG_TITLE } from "@/lib/model/evidence";
import type { ConnectorStatus } from "@/lib/model/facts/connector";
import type { Observed } from "@/lib/model/observed";
import type { ConnectConnection } from "@/lib/model/pipeline";
import type { Scope } from "@/lib/model/scope";
import { listed } from "@/lib/wording/count";
import { apiOf, configSchema, errorSchema, LISTS, STATUSES, WORDS, type ListedConnector } from "./api";
import { disclosable, disclosableTrace } from "./config-secrets";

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

function curlFor(connection: ConnectConnection, path: string): string {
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

interface ConnectorDefinition {
  id: string | null;
  config: Record<string, string>;
}

const MOST_NAMES_SAID = 10;

// Confluent Cloud has states of its own for a task that has failed, such as USER_ACTIONABLE_ERROR.
const stateOf = (state: string): string => (state.endsWith("_ERROR") ? "FAILED" : state);

/** Every connector of a connection, in order of name. The evidence keeps only their names, classes and topics. */
export function listConnectors(
  connection: ConnectConnection,
  recorder: Recorder,
): Promise<Observed<ListedConnector[]>> {
  const client = new ConnectClient(connection, recorder);
  const { path, schema } = LISTS[client.api];
  return client.get("Connectors", path, schema, (connectors) => {
    for (const { config } of connectors) disclosable(config ?? {}, recorder.redactor);
    const value = connectors
      .map((one) => ({ ...one, problem: one.problem && disclosableTrace(one.problem, recorder.redactor) }))
      .sort((a, b) => a.name.localeCompare(b.name, "en"));
    return {
      value,
      columns: ["name", "id", "class", "topics"],
      rows: value.map(({ name, id, config }) => [
        name,
        id,
        config?.["connector.class"] ?? null,
        config?.topics ?? config?.["topics.regex"] ?? null,
      ]),
      cells: HOLDS_NO_CONTENT,
    };
  });
}

const pathOf = (connector: string): string => `/connectors/${encodeURIComponent(connector)}`;

/** For a person to change the connector with. The clouds take other calls, which their consoles make. */
export function connectorCurlOf(connection: ConnectConnection, connector: string): Scope["connectorCurl"] {
  if (apiOf(connection) !== "connect") return undefined;
  const curl = (rest: string): string => curlFor(connection, `${pathOf(connector)}/${rest}`);
  return { config: curl("config"), restart: curl("restart?includeTasks=true&onlyFailed=true"), resume: curl("resume") };
}

/** Read this before anything else: it teaches the recorder the connector's secrets. */
export function readDefinition(client: ConnectClient, connector: string): Promise<Observed<ConnectorDefinition>> {
  const answer = ({ id, config }: ConnectorDefinition): Answer<ConnectorDefinition> => ({
    value: { id, config },
    columns: ["key", "value"],
    rows: [...(id === null ? [] : [["(connector id)", id]]), ...disclosable(config, client.recorder.redactor)],
    cells: HOLDS_NO_CONTENT,
  });
  if (client.api === "connect") {
    const path = `${pathOf(connector)}/config`;
    return client.get(CONNECTOR_CONFIG_TITLE, path, configSchema, (config) => answer({ id: null, config }));
  }
  // Only the list has Confluent Cloud's ids, and Aiven's configs.
  const { path, schema } = LISTS[client.api];
  return client.get(CONNECTOR_CONFIG_TITLE, path, schema, (connectors) =>
    answer(ownAmong(connectors, client, connector)),
  );
}

export function readStatus(client: ConnectClient, name: string): Promise<Observed<ConnectorStatus>> {
  const { api, recorder } = client;
  const shown = (trace: string | null): string => disclosableTrace(trace ?? "", recorder.redactor);
  const causeOf = (trace: string | null): string | null => (trace ? causeIn(shown(trace), recorder.mask) : null);
  return client.get("Task status", `${pathOf(name)}/status`, STATUSES[api], (status) => {
    const { connector } = status;
    if (status.tasks === null && connector.state === "RUNNING") {
      throw new PlainError(
        `${WORDS[api].name} calls the connector RUNNING, and says nothing of its tasks.`,
        WORDS[api].trouble,
      );
    }
    const tasks = status.tasks ?? [];
    return {
      value: {
        state: stateOf(connector.state),
        rootCause: causeOf(connector.trace),
        tasks: tasks.map(({ id, state, worker, trace }) => ({
          id,
          state: stateOf(state),
          worker: worker ?? "",
          rootCause: causeOf(trace),
        })),
      },
      columns: ["part", "state", "worker", "trace"],
      cells: (column) => (column === "trace" ? maskMessage : showing("part", "worker")(column)),
      rows: [
        ["connector", connector.state, connector.worker, shown(connector.trace)],
        ...tasks.map((task) => [`task ${task.id}`, task.state, task.worker, shown(task.trace)]),
      ],
    };
  });
}

function ownAmong(connectors: ListedConnector[], client: ConnectClient, connector: string): ConnectorDefinition {
  const { name: cloud, trouble } = WORDS[client.api];
  const own = connectors.find(({ name }) => name === connector);
  if (own?.config) return { id: own.id, config: own.config };
  if (own?.problem) {
    const problem = disclosableTrace(own.problem, client.recorder.redactor);
    throw new SourceError(`${cloud} could not load the connector: ${problem}`, "Mend its class or its plugin.");
  }
  if (own) throw new PlainError(`${cloud} lists the connector without its config.`, trouble);
  const meant = connectors.find(({ id }) => id === connector);
  if (meant) {
    throw new PlainError(
      `\`${connector}\` is a connector's id, not its name.`,
      `Write \`${meant.name}\` in \`consumer.connector\`.`,
    );
  }
  const names = connectors.map(({ name }) => `\`${name}\``);
  const others = names.length > MOST_NAMES_SAID ? "" : ` It has ${names.length === 0 ? "none" : listed(names)}.`;
  throw new PlainError(`${cloud} has no connector named \`${connector}\`.${others}`, client.checkName());
}
