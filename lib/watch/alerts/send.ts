import type { Notice } from "@/lib/model/alert";
import type { Webhook } from "@/lib/model/webhook";
import { slackMessage } from "./slack";
import { callWebhook, type WebhookFailure } from "./webhook";

/** One attempt. Null where it was delivered. With no `origin` the message has no link. */
export function send(webhook: Webhook, notice: Notice, origin: string | null): Promise<WebhookFailure | null> {
  const { path, ...fields } = notice;
  const url = origin === null ? null : origin + path;
  const body = webhook.format === "slack" ? slackMessage(notice, url) : { schemaVersion: 1, ...fields, url };
  return callWebhook(webhook, body, { "idempotency-key": notice.id, "x-rowtrace-event": notice.event });
}
