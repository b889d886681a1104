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
  const webhooks = ctx.config.pipelines.get(pipeline)?.watch?.notify ?? [];
  await post(ctx, JSON.stringify([pipeline, kind, key]), notice, webhooks);
}

/** Calls only where the last alert of the condition said otherwise, so any replica may report it any number of times. */
export async function raiseCondition(ctx: ServiceContext, pipeline: string, change: ConditionChange): Promise<void> {
  const notice = noticeOfCondition(pipeline, change);
  const last = await ctx.store.alerts.last(pipeline, "thread", notice.thread);
  if (change.holds === (last !== null && last.event !== "cleared")) return;
  const webhooks = ctx.config.pipelines.get(pipeline)?.watch?.notify ?? [];
  await post(ctx, JSON.stringify(["after", last?.id ?? notice.thread]), notice, webhooks);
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

async function raiseStatusChange(ctx: ServiceContext, change: StatusChange): Promise<void> {
  const notice = await noticeOfStatusChange(ctx, change);
  await post(ctx, JSON.stringify(["after", change.after]), notice, await ctx.store.alerts.recipients(change.after));
}

async function post(ctx: ServiceContext, occasion: string, notice: PipelineNotice, webhooks: string[]): Promise<void> {
  if (!(await ctx.store.alerts.add(occasion, notice, webhooks))) return;
  const { id, event: kind, pipeline, incident, title, summary } = notice;
  const fields = { event: "alert.raised", alert: id, kind, pipeline, incident: incident?.id, webhooks };
  logOf(ctx)[["can-tell", "resolved", "cleared"].includes(kind) ? "info" : "warn"](fields, `${title}. ${summary}`);
}

type Title = (pipeline: string) => string;

const TITLES: Record<Alert["kind"] | StatusChange["event"], Title> = {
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
async function noticeOfStatusChange(ctx: ServiceContext, change: StatusChange): Promise<PipelineNotice> {
  const incident = await findIncident(ctx, change.incidentId);
  const { briefing } = await loadIncident(ctx, incident);
  const summary = `The incident was ${change.event}. Its runs say: ${briefing.headline}`;
  const path = `/incidents/${incident.id}`;
  return notice(change.event, change.pipeline, { thread: incident.id, summary, path, incident, briefing });
}

function noticeOfCondition(pipeline: string, { condition, holds, summary }: ConditionChange): PipelineNotice {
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
async function noticeOf(ctx: ServiceContext, alert: Alert): Promise<PipelineNotice> {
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
