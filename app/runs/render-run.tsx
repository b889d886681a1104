import { cache, type ReactNode } from "react";
import { requestReader } from "@/app/_http/context";
import { BriefingPage } from "@/components/incident/briefing-page";
import { RunPage } from "@/components/run/run-page";
import type { Query } from "@/components/shell/paths";
import { RUN_STATUS_LABELS } from "@/components/verdict/badges";
import { compareRun, getRunBriefing } from "@/lib/incidents/verbs/read";
import { OUTCOME_LABELS } from "@/lib/model/accounting";
import { mayChange, seesDetail } from "@/lib/model/actor";
import { STANDING_LABELS } from "@/lib/model/briefing";
import type { RunHeader } from "@/lib/model/run-state";
import { getRunLinks } from "@/lib/runs/verbs/list-runs";
import { actorOf } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { getRun } from "@/lib/service/find";
import { getPipeline } from "@/lib/watch/verbs/pipelines";

const loadRun = cache(getRun);
export const loadRunBriefing: typeof getRunBriefing = cache(getRunBriefing);

export async function mayRerun(ctx: ServiceContext, { pipeline, recorded }: RunHeader): Promise<boolean> {
  return mayChange(actorOf(ctx)) && !recorded && (await getPipeline(ctx, pipeline)).configured;
}

export async function runTitle(ctx: ServiceContext, id: string): Promise<string> {
  if (!seesDetail(actorOf(ctx))) {
    const { standing, pipeline } = await loadRunBriefing(ctx, id);
    return `${STANDING_LABELS[standing]} · ${pipeline}`;
  }
  const state = await loadRun(ctx, id);
  const result = state.status === "finished" ? OUTCOME_LABELS[state.run.outcome] : RUN_STATUS_LABELS[state.status];
  return `${result} · ${state.pipeline}${state.recorded ? " (recorded)" : ""}`;
}

/** The manager view never loads the run itself, so nothing of it can reach the HTML or the React payload. */
export async function renderRun(ctx: ServiceContext, id: string, query: Query): Promise<ReactNode> {
  const { incident } = await getRunLinks(ctx, id);
  const reader = await requestReader();
  const detail = seesDetail(actorOf(ctx));
  if (!detail || query.view === "manager") {
    const briefing = await loadRunBriefing(ctx, id);
    return (
      <BriefingPage
        subject={{ kind: "run", id }}
        briefing={briefing}
        reader={reader}
        preview={detail}
        incident={incident}
      />
    );
  }
  const state = await loadRun(ctx, id);
  return (
    <RunPage
      state={state}
      query={query}
      reader={reader}
      publicUrl={ctx.config.server?.publicUrl ?? null}
      canRerun={await mayRerun(ctx, state)}
      incident={incident}
      comparison={state.status === "finished" ? await compareRun(ctx, id) : null}
    />
  );
}
