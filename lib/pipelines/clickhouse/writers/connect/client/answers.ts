import { z } from "zod";
import type { ConnectApi } from "@/lib/model/connections";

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

export interface Part {
  state: string;
  worker: string | null;
  trace: string | null;
}

export interface StatusAnswer {
  connector: Part;
  /** Null where the answer has no list of tasks, which is not the same as an empty one. */
  tasks: (Part & { id: number })[] | null;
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
const part = z.object({
  state: z.string(),
  worker_id: z.string().nullish(),
  trace: z.string().nullish(),
  msg: z.string().nullish(),
});
const partOf = ({ state, worker_id, trace, msg }: z.output<typeof part>): Part => ({
  state,
  worker: worker_id ?? null,
  trace: trace || msg || null,
});
const tasks = z
  .array(part.extend({ id: z.number() }).transform((task) => ({ id: task.id, ...partOf(task) })))
  .nullish()
  .transform((listed) => listed ?? null);
const status = z.object({ connector: part.transform(partOf), tasks });

export const STATUSES: Record<ConnectApi, z.ZodType<StatusAnswer>> = {
  connect: status.transform((answer) => ({ ...answer, tasks: answer.tasks ?? [] })),
  confluent: status,
  aiven: z
    .object({ status: part.extend({ tasks }) })
    .transform((answer) => ({ connector: partOf(answer.status), tasks: answer.status.tasks })),
};

export const errorSchema = z.union([
  z.object({ message: z.string() }).transform(({ message }) => message),
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
]);
