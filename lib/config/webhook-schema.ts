import { z } from "zod";
import { WEBHOOK_FORMATS, type Webhook } from "@/lib/model/alert";
import { closest } from "./closest";
import type { KeyPath, Mistake } from "./mistake";
import { checkTlsFitsUrl, tls } from "./tls-schema";
import { httpConnection } from "./upstream-schema";
import { expecting, keysOf, section, text, type Keys } from "./values";

const URL_EXAMPLE = 'url: "${SLACK_WEBHOOK_URL}"';
const OWN_HEADERS = /^(content-length|transfer-encoding|idempotency-key|x-rowtrace-event)$/i;

export const webhookConnection = section(`oncall: { kind: webhook, ${URL_EXAMPLE}, format: slack }`, {
  kind: z.literal("webhook"),
  // Kept whole: a last slash or a query can be part of the secret.
  url: text(URL_EXAMPLE).refine(
    (typed) => typed === "" || (/^https?:\/\/\S+$/.test(typed) && URL.canParse(typed)),
    `This must be an address that starts with https:// or http://, with no spaces: ${URL_EXAMPLE}`,
  ),
  format: z.enum(WEBHOOK_FORMATS, { error: expecting("json or slack", "format: slack") }).optional(),
  token: httpConnection.shape.token,
  headers: httpConnection.shape.headers.refine(
    (given) => !Object.keys(given).some((name) => OWN_HEADERS.test(name)),
    "Rowtrace sets Content-Length, Transfer-Encoding, Idempotency-Key and X-Rowtrace-Event itself. Remove them.",
  ),
  tls,
}).superRefine(checkTlsFitsUrl);
type WebhookEntry = z.output<typeof webhookConnection>;

const isWebhook = (connection: unknown): connection is WebhookEntry => keysOf(connection)?.kind === "webhook";

export const webhookNames = (connections: Keys): string[] =>
  Object.keys(connections).filter((name) => isWebhook(connections[name]));

export function buildWebhooks(connections: Keys): Map<string, Webhook> {
  const webhooks = new Map<string, Webhook>();
  for (const [name, entry] of Object.entries(connections)) {
    if (!isWebhook(entry)) continue;
    const { url, token = null, headers, tls } = entry;
    // Slack would refuse every message in the other format.
    const format =
      entry.format ?? (new URL(url).href.startsWith("https://hooks.slack.com/services/") ? "slack" : "json");
    webhooks.set(name, { name, url, format, token, headers, tls });
  }
  return webhooks;
}

export function checkNotify(path: KeyPath, pipeline: Keys, connections: Keys): Mistake[] {
  const webhooks = webhookNames(connections);
  const notify = keysOf(pipeline.watch)?.notify;
  return [notify].flat().flatMap((name: unknown, index): Mistake[] => {
    if (typeof name !== "string" || name.trim() === "" || webhooks.includes(name.trim())) return [];
    const meant = closest(name, webhooks);
    const fix = webhooks.length > 0 ? `Use ${webhooks.join(" or ")}.` : "Add one with kind: webhook under connections.";
    const at = [...path, "watch", "notify", ...(Array.isArray(notify) ? [index] : [])];
    return [{ path: at, text: `No webhook has this name. ${meant ? `Did you mean "${meant}"?` : fix}` }];
  });
}
