import { onTestFinished } from "vitest";
import { parseConfig } from "@/lib/config/load";
import type { Role } from "@/lib/model/actor";
import type { Run } from "@/lib/model/run";
import { launch } from "@/lib/runs/verbs/launch";
import { rerun } from "@/lib/runs/verbs/start";
import { sampleSnapshot } from "@/lib/store/snapshot.fixture";
import type { Store } from "@/lib/store/store";
import { newStore } from "@/lib/store/store.fixture";
import { closeContext, type ServiceContext } from "./context";
import { isServiceError } from "./errors";
import { findPipeline } from "./find";

const CONFIG = `
connections:
  events: { kind: kafka, brokers: ["127.0.0.1:1"] }
  warehouse: { kind: clickhouse, url: "http://127.0.0.1:1" }
pipelines:
  refunds: &plain
    kafka: { connection: events, topic: orders }
    consumer: { group: loader }
    sink: { connection: warehouse, database: shop, table: orders }
  orders: { <<: *plain, timezone: Asia/Tokyo, impact: { records: orders, affects: Daily report } }
`;

export const as = (ctx: ServiceContext, role: Role): ServiceContext => ({
  ...ctx,
  actor: { kind: "account", name: role, role },
});

/** An investigator's context on a new store, or on the one given. */
export async function newRoom(given?: Store): Promise<ServiceContext> {
  const store = given ?? (await newStore());
  const investigate = () => Promise.reject(new Error("PLANTED failure"));
  const ctx = { config: parseConfig(CONFIG, "rowtrace.yaml", {}), store, investigate, active: new Map() };
  onTestFinished(() => closeContext(ctx));
  return as(ctx, "investigator");
}

/** Makes a run that gives `result`, as a repeat of `earlier` if that is given. */
export async function finishedAs(ctx: ServiceContext, result: Run, earlier?: string): Promise<string> {
  // Runs are ordered by the millisecond at which they start.
  for (const began = Date.now(); Date.now() === began;);
  const giving: ServiceContext = {
    ...ctx,
    investigate: ({ id }) => Promise.resolve(sampleSnapshot({ ...result, id })),
  };
  const request = { pipeline: findPipeline(ctx.config, result.pipeline), window: result.window, upstream: null };
  const { id, done } = await (earlier ? rerun(giving, earlier) : launch(giving, request, {}));
  await done;
  return id;
}

/** The code and the field of the refusal, or "allowed". */
export function refusalOf(attempt: Promise<unknown>): Promise<string> {
  return attempt.then(
    () => "allowed",
    (error: unknown) => {
      if (!isServiceError(error)) throw error;
      return [error.code, error.field].filter(Boolean).join(" ");
    },
  );
}
