import { z } from "zod";
import { findIds } from "@/lib/investigation/find/find-ids";
import { distinct } from "@/lib/model/grouping";
import { MOST_IDS_SOUGHT, type IdSearchResult } from "@/lib/model/id-search";
import type { RunRequest, RunResult } from "@/lib/model/request";
import { audit, requireInvestigator } from "@/lib/service/access";
import { keptFor, type ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findPipeline } from "@/lib/service/find";
import { fields, parseInput, typedLine, typedText } from "@/lib/service/parse-input";
import { newId } from "@/lib/store/ids";
import { plural } from "@/lib/wording/count";

const MOST_AT_ONCE = 4;
const GIVE_IDS = `Give from 1 to ${MOST_IDS_SOUGHT} ids. For more, start a run with a file of them.`;

export const findInputSchema = fields("A search", {
  ids: z
    .array(typedText("an id", 1024).min(1, "An id cannot be empty."), GIVE_IDS)
    .min(1, GIVE_IDS)
    .max(MOST_IDS_SOUGHT, GIVE_IDS),
  pipeline: typedLine("the pipeline", 200).optional().describe("By default all of them."),
});

/**
 * Checks the input, and gives the search to start. It reads live and stores nothing. Once `signal` fires, it resolves with
 * how far it got.
 */
export async function prepareSearch(
  ctx: ServiceContext,
  input: unknown,
): Promise<(signal: AbortSignal, onChange?: (soFar: IdSearchResult) => void) => Promise<IdSearchResult>> {
  requireInvestigator(ctx);
  const { ids, pipeline: only } = parseInput(findInputSchema, input);
  const pipelines = only ? [findPipeline(ctx.config, only)] : [...ctx.config.pipelines.values()];
  if (pipelines.length === 0)
    throw new ServiceError("invalid", "The config has no pipeline to search. Add one, or run `rowtrace init`.");
  const underWay = keptFor(ctx, "searches", () => new Set<AbortSignal>());
  if (underWay.size >= MOST_AT_ONCE)
    throw new ServiceError("busy", `${MOST_AT_ONCE} searches are under way. Wait for one to end.`);
  await audit(ctx, "find", null, `${plural(ids.length, "id")}, in ${only || "all pipelines"}.`);

  return async (signal, onChange) => {
    let soFar: IdSearchResult = { results: [], searched: [], isDone: false };
    const investigate = async (request: Omit<RunRequest, "id">): Promise<RunResult> => {
      const memory = await ctx.store.watches.memory(request.pipeline.id, request.window);
      return ctx.investigate({ ...request, id: newId(), memory }, { signal, onProgress: () => undefined });
    };
    const hooks = {
      signal,
      investigate,
      onChange: (now: IdSearchResult): void => {
        soFar = now;
        if (!signal.aborted) onChange?.(now);
      },
    };
    underWay.add(signal);
    try {
      return await findIds(pipelines, distinct(ids), !!only || !ctx.config.undiscovered?.length, hooks);
    } catch (error) {
      if (signal.aborted) return soFar;
      throw error;
    } finally {
      underWay.delete(signal);
    }
  };
}
