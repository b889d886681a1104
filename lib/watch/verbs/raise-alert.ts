import type { Alert, ConditionChange } from "@/lib/model/alert";
import { logOf, type ServiceContext } from "@/lib/service/context";
import type { Turn } from "@/lib/store/alerts";
import { noticeOf, noticeOfCondition, noticeOfTurn, type PipelineNotice } from "../alerts/notices";

/** Only writes to the outbox, from which any replica delivers. A key that was raised before changes nothing. */
export async function raiseAlert(ctx: ServiceContext, alert: Alert): Promise<void> {
  const { key, kind, pipeline } = alert;
  const notice = await noticeOf(ctx, alert);
  // "Resolved" for the last loss must not arrive after the news of the next. If that fails, the news still goes out,
  // and delivery, which tries again, logs why.
  const isEarlier = (turn: Turn): boolean => turn.pipeline === pipeline && turn.incidentId !== notice.thread;
  await raiseTurns(ctx, isEarlier).catch(() => undefined);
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
export async function raiseTurns(ctx: ServiceContext, wanted: (turn: Turn) => boolean = () => true): Promise<void> {
  const failures: unknown[] = [];
  for (const turn of (await ctx.store.alerts.turns()).filter(wanted)) {
    await raiseTurn(ctx, turn).catch((error: unknown) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}

async function raiseTurn(ctx: ServiceContext, turn: Turn): Promise<void> {
  const notice = await noticeOfTurn(ctx, turn);
  await post(ctx, JSON.stringify(["after", turn.after]), notice, await ctx.store.alerts.recipients(turn.after));
}

async function post(ctx: ServiceContext, occasion: string, notice: PipelineNotice, webhooks: string[]): Promise<void> {
  if (!(await ctx.store.alerts.add(occasion, notice, webhooks))) return;
  const { id, event: kind, pipeline, incident, title, summary } = notice;
  const fields = { event: "alert.raised", alert: id, kind, pipeline, incident: incident?.id, webhooks };
  logOf(ctx)[["can-tell", "resolved", "cleared"].includes(kind) ? "info" : "warn"](fields, `${title}. ${summary}`);
}
