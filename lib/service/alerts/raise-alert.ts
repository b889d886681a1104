import type { Alert } from "@/lib/model/alert";
import type { ServiceContext } from "../context";
import { logOf } from "../log";
import { noticeOf } from "./notices";

/** Only writes to the outbox, from which any replica delivers. A key that was raised before changes nothing. */
export async function raiseAlert(ctx: ServiceContext, alert: Alert): Promise<void> {
  const { key, kind, pipeline } = alert;
  const notice = await noticeOf(ctx, alert);
  const webhooks = ctx.config.pipelines.get(pipeline)?.watch?.notify ?? [];
  if (!(await ctx.store.alerts.add(JSON.stringify([pipeline, kind, key]), notice, webhooks))) return;
  const fields = { event: "alert.raised", alert: notice.id, kind, pipeline, incident: notice.incident?.id, webhooks };
  logOf(ctx)[kind === "can-tell" ? "info" : "warn"](fields, `${notice.title}. ${notice.summary}`);
}
