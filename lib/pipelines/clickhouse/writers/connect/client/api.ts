import { z } from "zod";
import type { ConnectApi, ConnectConnection } from "@/lib/model/connections";

const PATHS: Record<Exclude<ConnectApi, "connect">, RegExp> = {
  confluent: /\/connect\/v1\/environments\/[^/]+\/clusters\/[^/]+\/*$/,
  aiven: /\/v1\/project\/[^/]+\/service\/[^/]+\/*$/,
};

/** Each cloud's address has a path of its own, so only one behind a proxy needs `api`. */
export function apiOf({ api, url }: Pick<ConnectConnection, "api" | "url">): ConnectApi {
  return api ?? (PATHS.confluent.test(url) ? "confluent" : PATHS.aiven.test(url) ? "aiven" : "connect");
}

interface Words {
  name: string;
  /** What the connection's `url` should be. */
  address: string;
  signIn: string;
  permission: string;
  /** Where to look when it fails by itself. */
  trouble: string;
}

export const WORDS: Record<ConnectApi, Words> = {
  connect: {
    name: "Connect",
    address: "a Connect worker's REST address, by default on port 8083",
    signIn: "Check the Connect connection's `username` and `password`, or its `token`.",
    permission:
      "Check the Connect connection's `username` and `password`, or its `token`, and let that user GET /connectors and all under it.",
    trouble: "Look at the worker's log, then run again.",
  },
  confluent: {
    name: "Confluent Cloud",
    address: "https://api.confluent.cloud/connect/v1/environments/ENVIRONMENT_ID/clusters/CLUSTER_ID",
    signIn:
      "Put a Cloud API key in the connection's `username` and its secret in `password`. A Kafka cluster's key is refused here.",
    permission: "Give the key's account a role that may view this cluster's connectors and their configs.",
    trouble: "Run again in a minute, and look at Confluent Cloud's status page.",
  },
  aiven: {
    name: "Aiven",
    address: "https://api.aiven.io/v1/project/PROJECT/service/SERVICE",
    signIn: "Put an Aiven token that has not expired in the connection's `token`.",
    permission:
      "Check that the connection's `token` is valid, and that its user may read the connectors of this project's service.",
    trouble: "Check that the service is running, with Kafka Connect turned on, then run again.",
  },
};

// The answers of the three APIs, each brought to one shape.

export interface ListedConnector {
  name: string;
  /** Confluent Cloud's, such as lcc-abc123. The others know a connector by its name alone. */
  id: string | null;
  /** As it was submitted, with its secrets. Null where the API lists the connector without it. */
  config: Record<string, string> | null;
  /** Why the API could not load the connector, where it says. */
  problem: string | null;
}

export const configSchema = z.record(
  z.string(),
  z.union([z.string(), z.number(), z.boolean(), z.null()]).transform((value) => String(value ?? "")),
);

const expanded = z
  .record(
    z.string(),
    z.object({
      id: z.object({ id: z.string().nullish() }).nullish(),
      info: z.object({ config: configSchema.nullish() }).nullish(),
    }),
  )
  .transform((entries) =>
    Object.entries(entries).map(([name, { id, info }]) => ({
      name,
      id: id?.id || null,
      config: info?.config ?? null,
      problem: null,
    })),
  );

const aivenList = z
  .object({
    connectors: z.array(z.object({ name: z.string(), config: configSchema })),
    failed_connectors: z.array(z.object({ name: z.string(), error: z.string() })).nullish(),
  })
  .transform(({ connectors, failed_connectors: failed }) => [
    ...connectors.map(({ name, config }) => ({ name, id: null, config, problem: null })),
    ...(failed ?? []).map(({ name, error }) => ({ name, id: null, config: null, problem: error })),
  ]);

export const LISTS: Record<ConnectApi, { path: string; schema: z.ZodType<ListedConnector[]> }> = {
  connect: { path: "/connectors?expand=info", schema: expanded },
  confluent: { path: "/connectors?expand=info,status,id", schema: expanded },
  aiven: { path: "/connectors", schema: aivenList },
};

// Confluent Cloud gives a task's error as `msg`.
const part = z
  .object({
    state: z.string(),
    worker_id: z.string().nullish(),
    trace: z.string().nullish(),
    msg: z.string().nullish(),
  })
  .transform(({ state, worker_id, trace, msg }) => ({ state, worker: worker_id ?? null, trace: trace || msg || null }));
// Null where the answer has no list of tasks, which is not the same as an empty one.
const tasks = z
  .array(part.and(z.object({ id: z.number() })))
  .nullish()
  .transform((listed) => listed ?? null);
const status = z.object({ connector: part, tasks });

export const STATUSES: Record<ConnectApi, z.ZodType<z.output<typeof status>>> = {
  connect: status.transform((answer) => ({ ...answer, tasks: answer.tasks ?? [] })),
  confluent: status,
  aiven: z
    .object({ status: part.and(z.object({ tasks })) })
    .transform(({ status: { tasks, ...connector } }) => ({ connector, tasks })),
};

export const errorSchema = z.union([
  z.object({ message: z.string() }).transform(({ message }) => message),
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
]);
