import { OPERATOR } from "@/lib/model/actor";
import { type Alert, type AlertEvent, type Notice, noticeSchema } from "@/lib/model/alert";
import { newId } from "@/lib/store/new-id";
import type { ServiceContext } from "../context";
import { getRunBriefing } from "../get-run-briefing";
import { findIncident } from "../incidents/find-incident";

const TITLES: Record<Exclude<AlertEvent, "test">, (pipeline: string) => string> = {
  loss: (pipeline) => `Rows missing in ${pipeline}`,
  resolved: (pipeline) => `Resolved: rows missing in ${pipeline}`,
  reopened: (pipeline) => `Reopened: rows missing in ${pipeline}`,
  "cannot-tell": (pipeline) => `Cannot tell whether ${pipeline} is losing rows`,
  "can-tell": (pipeline) => `Rowtrace can tell again for ${pipeline}`,
};

export type PipelineNotice = Notice & { pipeline: string };

function notice(event: keyof typeof TITLES, pipeline: string, parts: Partial<Notice>): PipelineNotice {
  const id = newId();
  const frame = { id, event, thread: id, at: new Date().toISOString(), pipeline, title: TITLES[event](pipeline) };
  // Parsing drops whatever the schema does not list.
  const parsed = noticeSchema.parse({ ...frame, incident: null, briefing: null, undecidedSince: null, ...parts });
  return { ...parsed, pipeline };
}

/** It is worded once, so that a late delivery says what was so at the time. */
export async function noticeOf(ctx: ServiceContext, alert: Alert): Promise<PipelineNotice> {
  const { pipeline } = alert;
  if (alert.kind === "loss") {
    const incident = await findIncident(ctx, alert.incidentId);
    const briefing = await getRunBriefing({ ...ctx, actor: OPERATOR }, alert.runId);
    const path = `/incidents/${incident.id}`;
    return notice("loss", pipeline, { thread: incident.id, summary: briefing.headline, path, incident, briefing });
  }
  // The pipeline's page has the run, and outlives it.
  const parts = { summary: alert.summary, path: `/pipelines/${pipeline}` };
  if (alert.kind === "cannot-tell") return notice(alert.kind, pipeline, { ...parts, undecidedSince: alert.since });
  const doubt = await ctx.store.alerts.lastDoubt(pipeline);
  const ended = doubt && { thread: doubt.thread, undecidedSince: doubt.undecidedSince };
  return notice(alert.kind, pipeline, { ...parts, ...ended });
}
