import { closeContext, openContext, type ContextOptions, type ServiceContext } from "@/lib/service/context";
import { DEFAULT_CONFIG_FILE, findConfigFile } from "./files";
import { stopRequested } from "./process";
import { styleFor, type Style } from "./render/layout";

type Work<T> = (ctx: ServiceContext) => Promise<T>;

export async function withContext<T>(options: ContextOptions, work: Work<T>): Promise<T> {
  const ctx = await openContext(options);
  try {
    return await work(ctx);
  } finally {
    await closeContext(ctx);
  }
}

/** For a command that takes only the store from the config, if there is one. */
export const withStore = <T>(config: string | undefined, work: Work<T>): Promise<T> =>
  withContext({ storeFrom: findConfigFile(config) }, work);

/** For a command that reads a pipeline, and so cannot do without a config. */
export const withConfig = <T>(config: string | undefined, work: Work<T>): Promise<T> =>
  withContext({ configFile: findConfigFile(config) ?? DEFAULT_CONFIG_FILE }, work);

/** Null if Ctrl-C came first. `farewell` has then been printed. */
export async function unlessStopped<T extends object>(
  farewell: string,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T | null> {
  const controller = new AbortController();
  const result = await Promise.race([stopRequested(), work(controller.signal)]);
  if (result) return result;
  controller.abort();
  console.error(farewell);
  return null;
}

export function printAnswer(answer: object, json: boolean | undefined, render: (style: Style) => string): void {
  process.stdout.write(json ? `${JSON.stringify(answer)}\n` : render(styleFor(process.stdout, process.env)));
}
