import { getRunBriefing, loadIncident } from "@/lib/incidents/verbs/read";
import { OPERATOR } from "@/lib/model/actor";
import {
  noticeSchema,
  type Alert,
  type AlertEvent,
  type Condition,
  type ConditionChange,
  type Notice,
} from "@/lib/model/alert";
import type { Briefing } from "@/lib/model/briefing";
import type { IncidentHeader } from "@/lib/model/incident";
import { logOf, type ServiceContext } from "@/lib/service/context";
import { findIncident } from "@/lib/service/find";
import type { StatusChange } from "@/lib/store/alerts";
import { newId } from "@/lib/store/ids";
import { listed } from "@/lib/wording/count";

/** Only writes to the outbox, from which any replica delivers. A key that was raised before changes nothing. */
export async function raiseAlert(ctx: ServiceContext, alert: Alert): Promise<void> {
  const { key, kind, pipeline } = alert;
  const notice = await noticeOf(ctx, alert);
  // "Resolved" for the last loss must not arrive after the news of the next. If that fails, the news still goes out,
  // and delivery, which tries again, logs why.
  const isEarlier = (change: StatusChange): boolean =>
    change.pipeline === pipeline && change.incidentId !== notice.thread;
  await raiseStatusChanges(ctx, isEarlier).catch(() => undefined);
  await post(ctx, [pipeline, kind, key], notice);
}

/** Calls only where the last alert of the condition said otherwise, so any replica may report it any number of times. */
export async function raiseCondition(ctx: ServiceContext, pipeline: string, change: ConditionChange): Promise<void> {
  const { condition, holds, summary } = change;
  const thread = `${pipeline}/${condition}`;
  const last = await ctx.store.alerts.last(pipeline, "thread", thread);
  if (holds === (last !== null && last.event !== "cleared")) return;
  const [event, titleOf] = CONDITIONS[condition];
  const title = holds ? titleOf(pipeline) : `Over: ${titleOf(pipeline)}`;
  await post(
    ctx,
    ["after", last?.id ?? thread],
    notice(holds ? event : "cleared", pipeline, title, { thread, summary }),
  );
}

/**
 * Tells of each incident that was resolved or reopened since its last alert. It goes by the stored status, so it does
 * not matter who changed that, on which replica, or whether any server was up.
 */
export async function raiseStatusChanges(
  ctx: ServiceContext,
  wanted: (change: StatusChange) => boolean = () => true,
): Promise<void> {
  const failures: unknown[] = [];
  for (const change of (await ctx.store.alerts.statusChanges()).filter(wanted)) {
    await raiseStatusChange(ctx, change).catch((error: unknown) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}

/** People may resolve an incident whose rows are still missing, so the summary is what its runs say. */
async function raiseStatusChange(ctx: ServiceContext, change: StatusChange): Promise<void> {
  const { incidentId, pipeline, event, after } = change;
  const incident = await findIncident(ctx, incidentId);
  const { briefing } = await loadIncident(ctx, incident);
  const title = `${event === "resolved" ? "Resolved" : "Reopened"}: rows missing in ${pipeline}`;
  const summary = `The incident was ${event}. Its runs say: ${briefing.headline}`;
  const told = notice(event, pipeline, title, { ...about(incident, briefing), summary });
  await post(ctx, ["after", after], told, await ctx.store.alerts.recipients(after));
}

async function post(
  ctx: ServiceContext,
  occasion: string[],
  notice: PipelineNotice,
  webhooks = ctx.config.pipelines.get(notice.pipeline)?.watch?.notify ?? [],
): Promise<void> {
  if (!(await ctx.store.alerts.add(JSON.stringify(occasion), notice, webhooks))) return;
  const { id, event: kind, pipeline, incident, title, summary } = notice;
  const fields = { event: "alert.raised", alert: id, kind, pipeline, incident: incident?.id, webhooks };
  logOf(ctx)[["can-tell", "resolved", "cleared"].includes(kind) ? "info" : "warn"](fields, `${title}. ${summary}`);
}

const CONDITIONS: Record<Condition, [event: AlertEvent, title: (pipeline: string) => string]> = {
  kafka: ["failing", (pipeline) => `Kafka is failing for ${pipeline}`],
  mirror: ["failing", (pipeline) => `The mirror of ${pipeline} is not ready for a failover`],
  consumer: ["failing", (pipeline) => `Loading has a fault in ${pipeline}`],
  wrong: ["wrong", (pipeline) => `Duplicate or misplaced rows in ${pipeline}`],
  late: ["late", (pipeline) => `The checks of ${pipeline} are overdue`],
};

type PipelineNotice = Notice & { pipeline: string };

function blank(event: AlertEvent) {
  const id = newId();
  return { id, event, thread: id, at: new Date().toISOString(), incident: null, briefing: null, undecidedSince: null };
}

function notice(event: AlertEvent, pipeline: string, title: string, parts: Partial<Notice>): PipelineNotice {
  // The pipeline's page has the run, and outlives it.
  const path = `/pipelines/${pipeline}`;
  // Parsing drops whatever the schema does not list.
  return { ...noticeSchema.parse({ ...blank(event), pipeline, title, path, ...parts }), pipeline };
}

function about(incident: IncidentHeader, briefing: Briefing): Partial<Notice> {
  return { thread: incident.id, summary: briefing.headline, path: `/incidents/${incident.id}`, incident, briefing };
}

export function testNotice(pipelines: string[]): Notice {
  const summary =
    pipelines.length > 0
      ? `This webhook works. It gets the alerts of ${listed(pipelines)}.`
      : "This webhook works, but no watched pipeline sends alerts to it.";
  return { ...blank("test"), pipeline: null, title: "Test message from Rowtrace", summary, path: "/" };
}

/** It is worded once, so that a late delivery says what was so at the time. */
async function noticeOf(ctx: ServiceContext, alert: Alert): Promise<PipelineNotice> {
  const { pipeline } = alert;
  if (alert.kind === "loss") {
    const incident = await findIncident(ctx, alert.incidentId);
    const briefing = await getRunBriefing({ ...ctx, actor: OPERATOR }, alert.runId);
    return notice("loss", pipeline, `Rows missing in ${pipeline}`, about(incident, briefing));
  }
  const { kind, summary } = alert;
  if (kind === "cannot-tell") {
    const title = `Cannot tell whether ${pipeline} is losing rows`;
    return notice(kind, pipeline, title, { summary, undecidedSince: alert.since });
  }
  const doubt = await ctx.store.alerts.last(pipeline, "event", "cannot-tell");
  const ended = doubt && { thread: doubt.thread, undecidedSince: doubt.undecidedSince };
  return notice(kind, pipeline, `Rowtrace can tell again for ${pipeline}`, { summary, ...ended });
}
