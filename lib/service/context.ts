import os from "node:os";
import path from "node:path";
import { EMPTY_CONFIG, loadConfig, loadStoreEntry, type Config } from "@/lib/config/load";
import { ConfigError } from "@/lib/config/mistake";
import { storeAddress } from "@/lib/config/store-schema";
import { investigate } from "@/lib/investigation/investigate";
import { OPERATOR, type Actor } from "@/lib/model/actor";
import type { Log } from "@/lib/model/log";
import type { Holder } from "@/lib/model/sign-in";
import { StoreError } from "@/lib/store/errors";
import { openStore, type Store } from "@/lib/store/store";
import { ServiceError } from "./errors";

export type Investigator = typeof investigate;

export interface ServiceContext {
  config: Config;
  store: Store;
  investigate: Investigator;
  /** Read it with `actorOf`, which knows what its absence means. */
  actor?: Actor;
  /** Whose session the actor came by. The tokens that it makes are tied to them. */
  holder?: Holder;
  /** Why the config file, as it is now, is not the one in use. */
  refusedConfig?: string;
  /** Read it with `logOf`. Only `serve` has one. */
  log?: Log;
  /** The runs that this process is making, by id. */
  active: Map<string, { controller: AbortController; done: Promise<unknown> }>;
}

export interface ContextOptions {
  /** With none there are no configured pipelines, and stored runs still show. */
  configFile?: string | null;
  /** In place of `configFile`, for a command that needs no pipeline: only this file's `store` is read. */
  storeFrom?: string | null;
  /** SQLite in this folder, whatever the config and the environment say. */
  dataDir?: string | null;
}

/** For the command line. Whoever can open the store needs no sign-in. */
export async function openContext(options: ContextOptions): Promise<ServiceContext> {
  return { ...(await openWithoutActor(options)), actor: { ...OPERATOR, name: userName() } };
}

function userName(): string {
  try {
    return os.userInfo().username;
  } catch {
    // A container's user may have no entry in /etc/passwd.
    return OPERATOR.name;
  }
}

async function openWithoutActor({ configFile, storeFrom, dataDir }: ContextOptions): Promise<ServiceContext> {
  try {
    const config = configFile ? await loadConfig(configFile, process.env) : EMPTY_CONFIG;
    const entry = storeFrom && !configFile ? await loadStoreEntry(storeFrom, process.env) : config.store;
    const address = dataDir ? null : storeAddress(entry, process.env);
    const directory = dataDir || process.env.ROWTRACE_DATA_DIR || ".rowtrace";
    const store = await openStore(address ?? path.resolve(/* turbopackIgnore: true */ directory));
    return { config, store, investigate, active: new Map() };
  } catch (error) {
    if (error instanceof ConfigError) throw new ServiceError("invalid", error.message, "configFile");
    if (error instanceof StoreError) throw new ServiceError("invalid", error.message, "dataDir");
    throw error;
  }
}

const SHARED = Symbol.for("rowtrace.serverContext");

/** The one context of a server, with no actor. It lives on `globalThis` because Next bundles each route apart. */
export function serverContext(): Promise<ServiceContext> {
  const holder = globalThis as { [SHARED]?: Promise<ServiceContext> };
  holder[SHARED] ??= openWithoutActor({ configFile: process.env.ROWTRACE_CONFIG }).catch((error: unknown) => {
    // Forget a failure, so that the next request sees a mended config.
    holder[SHARED] = undefined;
    throw error;
  });
  return holder[SHARED];
}

const nothing = (): void => undefined;
const SILENT: Log = { debug: nothing, info: nothing, warn: nothing, error: nothing };

/** Silent outside `serve`. */
export const logOf = (ctx: ServiceContext): Log => ctx.log ?? SILENT;

/** Stops this process's runs, marking them interrupted now rather than when their heartbeat goes stale. */
export async function closeContext(ctx: ServiceContext): Promise<void> {
  const active = [...ctx.active];
  for (const [id, { controller }] of active) {
    // With the database away, the run reads as interrupted all the same, once its heartbeat is stale.
    await ctx.store.runs.stop(id, "interrupted").catch(() => undefined);
    controller.abort();
  }
  await Promise.all(active.map(([, { done }]) => done));
  await ctx.store.close();
}

const KEPT = Symbol.for("rowtrace.kept");

/** What all requests to one server share, such as a reading. It too lives on `globalThis`. */
export function keptFor<T>({ store }: ServiceContext, name: string, make: () => T): T {
  const all = ((globalThis as { [KEPT]?: WeakMap<Store, Map<string, unknown>> })[KEPT] ??= new WeakMap());
  const own = all.get(store) ?? new Map<string, unknown>();
  all.set(store, own);
  if (!own.has(name)) own.set(name, make());
  return own.get(name) as T;
}
