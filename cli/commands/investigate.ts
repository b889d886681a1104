import type { RunState } from "@/lib/model/run-state";
import { cancelRun } from "@/lib/service/cancel-run";
import { closeContext } from "@/lib/service/close-context";
import { openContext, type ServiceContext } from "@/lib/service/context";
import { isServiceError } from "@/lib/service/errors";
import { MAX_ID_BYTES } from "@/lib/service/limits";
import { startRun } from "@/lib/service/start-run";
import { DEFAULT_CONFIG_FILE, findConfigFile } from "../config-file";
import { EXIT, type ExitCode, exitCodeOf } from "../exit-code";
import { readInputFile } from "../read-file";
import { progressLine } from "../render/progress";
import { renderRun } from "../render/run";
import { styleFor } from "../render/style";
import { neutralise } from "../render/text";
import { stopRequested } from "../signals";

export interface InvestigateOptions {
  config?: string;
  pipeline: string;
  from?: string;
  to?: string;
  last?: string;
  timezone?: string;
  count?: string;
  ids?: string;
  idColumn?: string;
  json?: boolean;
}

export async function investigate({ config, ids, json, ...typed }: InvestigateOptions): Promise<ExitCode> {
  const ctx = await openContext({ configFile: findConfigFile(config) ?? DEFAULT_CONFIG_FILE });
  try {
    const idsFile = ids === undefined ? undefined : await readInputFile(ids, "idsFile", MAX_ID_BYTES);
    const state = await runToEnd(ctx, { ...typed, idsFile });
    if (state.status === "finished") {
      const { run } = state;
      const style = styleFor(process.stdout, process.env);
      process.stdout.write(json ? `${JSON.stringify(run)}\n` : renderRun(run, style, ctx.store.directory));
      return exitCodeOf(run);
    }
    if (state.status === "cancelled") {
      console.error("The run was cancelled.");
      return EXIT.cancelled;
    }
    console.error(`Rowtrace could not finish the run: ${neutralise(state.error ?? state.status)}`);
    return EXIT.cannotTell;
  } finally {
    await closeContext(ctx);
  }
}

async function runToEnd(ctx: ServiceContext, input: object): Promise<RunState> {
  const stopped = stopRequested();
  const progress = progressLine(process.stderr);
  try {
    const { id, done } = await startRun(ctx, input, { onProgress: progress.show });
    const ended = await Promise.race([done, stopped]);
    if (ended) return ended;
    await cancelRun(ctx, id).catch((error: unknown) => {
      // The run ended at the same moment, and its result stands.
      if (!isServiceError(error)) throw error;
    });
    return await done;
  } finally {
    progress.clear();
  }
}
