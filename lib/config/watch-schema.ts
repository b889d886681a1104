import { z } from "zod";
import { parseDurationMs } from "@/lib/input/duration";
import { WEBHOOK_FORMATS, type Webhook } from "@/lib/model/alert";
import { DEFAULT_KEEP, type KeepSettings, type WatchSettings } from "@/lib/model/watch";
import { closest } from "./closest";
import type { KeyPath, Mistake } from "./mistake";
import { checkTlsFitsUrl, tls } from "./tls-schema";
import { httpConnection } from "./upstream-schema";
import { duration, expecting, keysOf, parsed, section, text, textList, type Keys } from "./values";

const EVERY = "every: 5m";
const LONGEST_SETTLE_MS = 60_000;
const LEAST_PATIENCE_MS = 30 * 60_000;

/** `watch: true` takes every default. */
export const watch = z.preprocess(
  (value): unknown => (value === "true" ? {} : value === "false" ? undefined : value),
  section(`watch: { ${EVERY} }`, {
    every: duration(EVERY)
      .refine((ms) => ms >= 1000, `This must be at least 1s: ${EVERY}`)
      .default(5 * 60_000),
    settle: duration("settle: 1m").optional(),
    undecidedAfter: duration("undecidedAfter: 30m").optional(),
    groupWithin: duration("groupWithin: 1h").optional(),
    notify: textList("notify: [oncall]").optional(),
  })
    .transform(({ every, settle, undecidedAfter, groupWithin, notify }): WatchSettings => ({
      everyMs: every,
      settleMs: settle ?? Math.min(LONGEST_SETTLE_MS, Math.round(every / 5)),
      undecidedAfterMs: undecidedAfter ?? Math.max(LEAST_PATIENCE_MS, 3 * every),
      groupWithinMs: groupWithin ?? 0,
      notify: notify && [...new Set(notify)],
    }))
    .optional(),
);

const HOUR_MS = 3_600_000;
const CENTURY_MS = 36_500 * 24 * HOUR_MS;

/** At least an hour, so that `6m` for six months is a mistake and not the end of the data. */
function age(key: string, fallback: number | null) {
  const example = `${key}: 30d`;
  const parse = (typed: string): number => (typed === "forever" ? Infinity : parseDurationMs(typed));
  return parsed(parse, example, "forever, or a time in hours, days or weeks")
    .refine((ms) => ms >= HOUR_MS, `This must be at least 1h, and m is minutes: ${example}`)
    .transform((ms) => (ms > CENTURY_MS ? null : ms))
    .default(fallback);
}

export const keep = section("keep: { cleanRuns: 2d, watchRuns: 30d, otherRuns: forever, history: 90d }", {
  cleanRuns: age("cleanRuns", DEFAULT_KEEP.cleanRunsMs),
  watchRuns: age("watchRuns", DEFAULT_KEEP.watchRunsMs),
  otherRuns: age("otherRuns", DEFAULT_KEEP.otherRunsMs),
  history: age("history", DEFAULT_KEEP.historyMs),
}).transform((ages): KeepSettings => ({
  cleanRunsMs: ages.cleanRuns,
  watchRunsMs: ages.watchRuns,
  otherRunsMs: ages.otherRuns,
  historyMs: ages.history,
}));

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
