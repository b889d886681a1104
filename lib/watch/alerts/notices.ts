import { getRunBriefing } from "@/lib/incidents/verbs/briefings";
import { loadIncident } from "@/lib/incidents/verbs/load-incident";
import { OPERATOR } from "@/lib/model/actor";
import {
  noticeSchema,
  type Alert,
  type AlertEvent,
  type Condition,
  type ConditionChange,
  type Notice,
} from "@/lib/model/alert";
import type { ServiceContext } from "@/lib/service/context";
import { findIncident } from "@/lib/service/find";
import type { Turn } from "@/lib/store/alerts";
import { newId } from "@/lib/store/ids";
import { listed } from "@/lib/wording/count";

type Title = (pipeline: string) => string;

const TITLES: Record<Alert["kind"] | Turn["event"], Title> = {
  loss: (pipeline) => `Rows missing in ${pipeline}`,
  resolved: (pipeline) => `Resolved: rows missing in ${pipeline}`,
  reopened: (pipeline) => `Reopened: rows missing in ${pipeline}`,
  "cannot-tell": (pipeline) => `Cannot tell whether ${pipeline} is losing rows`,
  "can-tell": (pipeline) => `Rowtrace can tell again for ${pipeline}`,
};

const CONDITIONS: Record<Condition, [AlertEvent, Title]> = {
  kafka: ["failing", (pipeline) => `Kafka is failing for ${pipeline}`],
  mirror: ["failing", (pipeline) => `The mirror of ${pipeline} is not ready for a failover`],
  consumer: ["failing", (pipeline) => `Loading has a fault in ${pipeline}`],
  wrong: ["wrong", (pipeline) => `Duplicate or misplaced rows in ${pipeline}`],
  late: ["late", (pipeline) => `The checks of ${pipeline} are overdue`],
};

export type PipelineNotice = Notice & { pipeline: string };

function blank(event: AlertEvent) {
  const id = newId();
  return { id, event, thread: id, at: new Date().toISOString(), incident: null, briefing: null, undecidedSince: null };
}

function notice(event: keyof typeof TITLES, pipeline: string, parts: Partial<Notice>): PipelineNotice {
  // Parsing drops whatever the schema does not list.
  return { ...noticeSchema.parse({ ...blank(event), pipeline, title: TITLES[event](pipeline), ...parts }), pipeline };
}

/** People may resolve an incident whose rows are still missing, so the summary is what its runs say. */
export async function noticeOfTurn(ctx: ServiceContext, turn: Turn): Promise<PipelineNotice> {
  const incident = await findIncident(ctx, turn.incidentId);
  const { briefing } = await loadIncident(ctx, incident);
  const summary = `The incident was ${turn.event}. Its runs say: ${briefing.headline}`;
  const path = `/incidents/${incident.id}`;
  return notice(turn.event, turn.pipeline, { thread: incident.id, summary, path, incident, briefing });
}

export function noticeOfCondition(pipeline: string, { condition, holds, summary }: ConditionChange): PipelineNotice {
  const [event, title] = CONDITIONS[condition];
  return {
    ...blank(holds ? event : "cleared"),
    thread: `${pipeline}/${condition}`,
    pipeline,
    title: holds ? title(pipeline) : `Over: ${title(pipeline)}`,
    summary,
    path: `/pipelines/${pipeline}`,
  };
}

export function testNotice(pipelines: string[]): Notice {
  const summary =
    pipelines.length > 0
      ? `This webhook works. It gets the alerts of ${listed(pipelines)}.`
      : "This webhook works, but no watched pipeline sends alerts to it.";
  return { ...blank("test"), pipeline: null, title: "Test message from Rowtrace", summary, path: "/" };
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
  const doubt = await ctx.store.alerts.last(pipeline, "event", "cannot-tell");
  const ended = doubt && { thread: doubt.thread, undecidedSince: doubt.undecidedSince };
  return notice(alert.kind, pipeline, { ...parts, ...ended });
}
