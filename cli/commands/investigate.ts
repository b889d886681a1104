import { once } from "node:events";
import type { RunState } from "@/lib/model/run-state";
import { LOG_FIELD } from "@/lib/runs/verbs/run-input";
import { cancelRun, startRun } from "@/lib/runs/verbs/start";
import type { ServiceContext } from "@/lib/service/context";
import { isServiceError, ServiceError } from "@/lib/service/errors";
import { MAX_ID_BYTES } from "@/lib/service/parse-input";
import { openLogFile, readInputFile } from "../files";
import { EXIT, exitCodeOf, stopSignal, type ExitCode } from "../process";
import { neutralise } from "../render/layout";
import { progressLine } from "../render/progress";
import { renderRun } from "../render/run";
import { printAnswer, Stopped, withConfig, type CommonOptions } from "../run-command";

/** The other options go to the run as they were typed. */
export type InvestigateOptions = CommonOptions & { ids?: string; adapterLog?: string[] };

export async function investigate(options: InvestigateOptions): Promise<ExitCode> {
  const { config, ids, adapterLog: logs = [], json, ...typed } = options;
  if ([ids, ...logs].filter((file) => file === "-").length > 1) {
    throw new ServiceError("invalid", "Standard input can be read only once. Give the others as files.", LOG_FIELD);
  }
  return withConfig(config, async (ctx) => {
    const idsFile = ids === undefined ? undefined : await readInputFile(ids, "idsFile", MAX_ID_BYTES);
    const state = await runToEnd(ctx, { ...typed, idsFile }, logs);
    if (state?.status === "finished") {
      const { run } = state;
      printAnswer(run, json, (style) => renderRun(run, style, ctx.store.location));
      return exitCodeOf(run);
    }
    if (!state || state.status === "cancelled") throw new Stopped("The run was cancelled.");
    console.error(`Rowtrace could not finish the run: ${neutralise(state.error ?? state.status)}`);
    return EXIT.cannotTell;
  });
}

/** Null if it was stopped while the logs were read, before there was a run. */
async function runToEnd(ctx: ServiceContext, typed: object, logs: string[]): Promise<RunState | null> {
  const signal = stopSignal();
  const stopped = once(signal, "abort").then(() => null);
  const progress = progressLine(process.stderr);
  try {
    const adapterLog = await Promise.all(logs.map((file) => openLogFile(file, signal)));
    const { id, done } = await startRun(ctx, { ...typed, adapterLog }, { onProgress: progress.show });
    const ended = await Promise.race([done, stopped]);
    if (ended) return ended;
    await cancelRun(ctx, id).catch((error: unknown) => {
      // The run ended at the same moment, and its result stands.
      if (!isServiceError(error)) throw error;
    });
    return await done;
  } catch (error) {
    if (signal.aborted && error === signal.reason) return null;
    throw error;
  } finally {
    progress.clear();
  }
}
