import type { Answer, Recorder } from "@/lib/core/evidence/recorder";
import { PlainError, SourceError } from "@/lib/core/evidence/source-error";
import { causeIn } from "@/lib/core/evidence/stack-trace";
import { HOLDS_NO_CONTENT, showing } from "@/lib/core/masking/cells";
import { maskMessage } from "@/lib/core/masking/message";
import { CONNECTOR_CONFIG_TITLE } from "@/lib/model/evidence";
import type { ConnectorStatus } from "@/lib/model/facts/connector";
import type { Observed } from "@/lib/model/observed";
import type { ConnectConnection } from "@/lib/model/pipeline";
import type { Scope } from "@/lib/model/scope";
import { listed } from "@/lib/wording/count";
import { apiOf, configSchema, LISTS, STATUSES, WORDS, type ListedConnector } from "./api";
import { ConnectClient, curlFor } from "./client";
import { disclosable, disclosableTrace } from "./config-secrets";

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
