import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { HOLDS_NO_CONTENT, showing } from "@/lib/masking/cells";
import { maskMessage } from "@/lib/masking/message";
import { CONNECTOR_CONFIG_TITLE } from "@/lib/model/evidence";
import type { ConnectorStatus } from "@/lib/model/facts/connector";
import type { Observed } from "@/lib/model/observed";
import type { ConnectConnection } from "@/lib/model/pipeline";
import type { Answer, Recorder } from "../recorder";
import { readBody } from "../response-body";
import { shellCommand } from "@/lib/wording/shell";
import { messageOf, PlainError, SourceError } from "../source-error";
import { causeIn } from "../stack-trace";
import { disclosable, disclosableTrace } from "./config-secrets";

const LARGEST_ANSWER_BYTES = 8 * 2 ** 20;
const RETRY_DELAYS_MS = [250, 500, 1000, 2000];

const configSchema = z.record(
  z.string(),
  z.union([z.string(), z.number(), z.boolean(), z.null()]).transform((value) => String(value ?? "")),
);
const stateShape = { state: z.string(), worker_id: z.string().nullish(), trace: z.string().nullish() };
const statusSchema = z.object({
  connector: z.object(stateShape),
  tasks: z.array(z.object({ id: z.number(), ...stateShape })).default([]),
});
const errorSchema = z.object({ message: z.string() });

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message would quote the text, which may hold a password.
    return undefined;
  }
}

/** The reads of one connector over Connect's REST API. Only GET is ever sent. */
export class ConnectSource {
  readonly #base: string;

  constructor(
    private readonly connection: ConnectConnection,
    private readonly connector: string,
    private readonly recorder: Recorder,
  ) {
    this.#base = connection.url.replace(/\/+$/, "");
    recorder.redactor.learn(connection.password);
  }

  /** Read this before anything else: it teaches the recorder the connector's secrets. */
  config(): Promise<Observed<Record<string, string>>> {
    return this.#get(CONNECTOR_CONFIG_TITLE, "config", configSchema, (config) => ({
      value: config,
      columns: ["key", "value"],
      rows: disclosable(config, this.recorder.redactor),
      cells: HOLDS_NO_CONTENT,
    }));
  }

  status(): Promise<Observed<ConnectorStatus>> {
    const shown = (trace?: string | null): string => disclosableTrace(trace ?? "", this.recorder.redactor);
    const causeOf = (trace?: string | null): string | null =>
      trace ? causeIn(shown(trace), this.recorder.mask) : null;
    return this.#get("Task status", "status", statusSchema, ({ connector, tasks }) => ({
      value: {
        state: connector.state,
        rootCause: causeOf(connector.trace),
        tasks: tasks.map(({ id, state, worker_id, trace }) => ({
          id,
          state,
          worker: worker_id ?? "",
          rootCause: causeOf(trace),
        })),
      },
      columns: ["part", "state", "worker", "trace"],
      cells: (column) => (column === "trace" ? maskMessage : showing("part", "worker")(column)),
      rows: [
        ["connector", connector.state, connector.worker_id ?? null, shown(connector.trace)],
        ...tasks.map((task) => [`task ${task.id}`, task.state, task.worker_id ?? null, shown(task.trace)]),
      ],
    }));
  }

  #get<Body, T>(
    title: string,
    path: string,
    schema: z.ZodType<Body>,
    interpret: (body: Body) => Answer<T>,
  ): Promise<Observed<T>> {
    const url = `${this.#base}/connectors/${encodeURIComponent(this.connector)}/${path}`;
    // Given a user alone, curl asks for the password.
    const user = this.connection.username === null ? [] : ["-u", this.connection.username];
    const text = shellCommand("curl", "-sS", ...user, url);
    return this.recorder.record({ source: "connect", title, text, address: this.#base, live: true }, async (signal) => {
      const body = schema.safeParse(await this.#fetchJson(url, signal));
      if (body.success) return interpret(body.data);
      throw new PlainError(
        `${this.#base} answered with something other than Kafka Connect's JSON.`,
        "Check that the connection's `url` is a Connect worker's REST address.",
      );
    });
  }

  async #fetchJson(url: string, signal: AbortSignal): Promise<unknown> {
    for (let tries = 0; ; tries++) {
      const response = await this.#send(url, signal);
      const chunks = response.body as AsyncIterable<Uint8Array> | null;
      const body = parseJson(chunks ? await readBody(chunks, LARGEST_ANSWER_BYTES) : "");
      if (response.ok) return body;
      // A worker answers 409 to reads during a rebalance, and 500 when it is slow.
      const delayMs = response.status === 409 || response.status === 500 ? RETRY_DELAYS_MS[tries] : undefined;
      if (delayMs === undefined) {
        const message = errorSchema.safeParse(body).data?.message ?? response.statusText;
        throw new SourceError(`Connect answered ${response.status}: ${message}`, this.#remedyFor(response.status));
      }
      await sleep(delayMs, undefined, { signal });
    }
  }

  async #send(url: string, signal: AbortSignal): Promise<Response> {
    const { username, password } = this.connection;
    const headers = new Headers({ accept: "application/json" });
    if (username !== null) {
      headers.set("authorization", `Basic ${Buffer.from(`${username}:${password ?? ""}`).toString("base64")}`);
    }
    try {
      // Addresses come from the config alone, so a redirect is not followed.
      return await fetch(url, { method: "GET", headers, redirect: "manual", cache: "no-store", signal });
    } catch (error) {
      throw new PlainError(
        `Connect at ${this.#base} did not answer: ${messageOf(error)}.`,
        "Check that the worker is up and that the connection's `url` is right.",
      );
    }
  }

  #remedyFor(status: number): string {
    if (status === 404) return `Check the name in \`consumer.connector\`: ${this.#base}/connectors lists them.`;
    if (status === 401 || status === 403) return "Check the Connect connection's `username` and `password`.";
    if (status === 409) return "The workers are rebalancing. Run again when they have settled.";
    if (status < 400) return "Put the address that it redirects to in the connection's `url`.";
    return "Look at the worker's log, then run again.";
  }
}
