import { isDeepStrictEqual } from "node:util";
import { loadConfig, readConfigText, type Config } from "@/lib/config/load";
import { ConfigError } from "@/lib/config/mistake";
import { logOf, type ServiceContext } from "@/lib/service/context";
import { repeat, type Background } from "@/lib/service/repeat";

const POLL_MS = 1000;
/** For what changes while the file does not: connectors, Kafka tables, and secrets in files of their own. */
const REFRESH_MS = 30_000;

/** The server has opened its store and chosen who may reach it. Losing `signIn` would open it to all. */
function needsRestart(now: Config, next: Config): string | undefined {
  const fixed = ({ store, server, signIn }: Config) => ({ store, server, signIn: signIn !== undefined });
  return (["store", "server", "signIn"] as const).find((key) => !isDeepStrictEqual(fixed(now)[key], fixed(next)[key]));
}

/** Whether the config in use has changed. One that is refused leaves it as it was. */
export async function reload(ctx: ServiceContext, file: string): Promise<boolean> {
  try {
    const next = await loadConfig(file, process.env, ctx.config);
    const key = needsRestart(ctx.config, next);
    if (key) throw new ConfigError(`${file}: ${key}: This change takes a restart. Restart the server, or undo it.`);
    ctx.refusedConfig = undefined;
    if (isDeepStrictEqual(next, ctx.config)) return false;
    ctx.config = next;
    logOf(ctx).info({ event: "config.loaded", pipelines: next.pipelines.size }, "Took up the changed config.");
    return true;
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    if (error.message !== ctx.refusedConfig)
      logOf(ctx).error({ event: "config.refused" }, `The earlier config stays in use. ${error.message}`);
    ctx.refusedConfig = error.message;
    return false;
  }
}

/** Keeps `ctx.config` current. `hurry` has the file read again whether or not it has changed. */
export function followConfig(
  ctx: ServiceContext,
  file: string,
  onChange: () => Promise<void>,
): Background & { hurry: () => void } {
  let [seen, taken, dueMs]: [string | null, string | null, number] = [null, null, 0];
  const following = repeat(ctx, "config", POLL_MS, async () => {
    const text = await readConfigText(file).catch(String);
    // The first half of a file that is being written can be a sound config, with fewer pipelines or fewer masks.
    const isSteady = text === seen;
    seen = text;
    if (!isSteady || (text === taken && Date.now() < dueMs)) return;
    [taken, dueMs] = [text, Date.now() + REFRESH_MS];
    if (await reload(ctx, file)) await onChange();
  });
  return {
    ...following,
    hurry: () => {
      dueMs = 0;
    },
  };
}
