import { collectDefaultMetrics, Counter, Gauge, Registry } from "prom-client";
import { BUCKETS, OUTCOMES } from "@/lib/model/accounting";
import { HEALTHS, type PipelineHealth } from "@/lib/model/health";
import { outcomeNow, WATCH_CONDITIONS, watchStatusOf, type WatchStatus } from "@/lib/model/watch";
import { requireMember } from "@/lib/service/access";
import { logOf, type ServiceContext } from "@/lib/service/context";
import { readStatus } from "./status";

/** Gauges that are named like counters, which promtool refuses. Each is the sum of a series that stays. */
const MISNAMED = ["nodejs_active_handles_total", "nodejs_active_requests_total", "nodejs_active_resources_total"];

let registry: Registry | undefined;

/** Begun at the first scrape, so a server that nobody scrapes measures nothing. */
function processMetrics(): Promise<string> {
  if (!registry) {
    registry = new Registry();
    collectDefaultMetrics({ register: registry });
    for (const name of MISNAMED) registry.removeSingleMetric(name);
  }
  return registry.metrics();
}

type Labels = Record<string, string>;

const secondsAt = (instant: string | null | undefined): number | undefined =>
  instant ? Date.parse(instant) / 1000 : undefined;

/** One scrape's series. A value that is not known gives no series, since a zero would be a claim. */
class Scrape {
  readonly registry = new Registry();

  gauge(name: string, help: string, labels: Labels, value: number | undefined): void {
    if (value === undefined) return;
    const known = this.registry.getSingleMetric(`rowtrace_${name}`);
    (known instanceof Gauge ? known : new Gauge(this.describe(name, help, labels))).set(labels, value);
  }

  counter(name: string, help: string, labels: Labels, value: number): void {
    const known = this.registry.getSingleMetric(`rowtrace_${name}`);
    (known instanceof Counter ? known : new Counter(this.describe(name, help, labels))).inc(labels, value);
  }

  private describe(name: string, help: string, labels: Labels) {
    return { name: `rowtrace_${name}`, help, labelNames: Object.keys(labels), registers: [this.registry] };
  }
}

/** Prometheus text. All but the process's own series is read from the store and the sources, so replicas agree. */
export async function readMetrics(ctx: ServiceContext): Promise<{ text: string; contentType: string }> {
  requireMember(ctx);
  const { watches, incidents } = ctx.store;
  const scrape = new Scrape();
  for (const { id: pipeline, watch } of ctx.config.pipelines.values()) {
    const open = (await incidents.unresolved(pipeline)).length;
    scrape.gauge("watched", "1 where the pipeline is watched.", { pipeline }, watch ? 1 : 0);
    scrape.gauge("open_incidents", "Incidents that are not resolved.", { pipeline }, open);
    if (!watch) continue;
    const [standing, checks] = [await watches.standing(pipeline), await watches.history(pipeline, 1)];
    addWatch(scrape, { pipeline }, watchStatusOf(watch, standing, checks, Date.now()));
  }
  for (const pipeline of (await readStatus(ctx)).pipelines) addHealth(scrape, pipeline);
  const help = "1 while the config file is not the one in use, or `discover` may have left pipelines out.";
  scrape.gauge(
    "config_incomplete",
    help,
    {},
    Number(ctx.refusedConfig !== undefined || !!ctx.config.undiscovered?.length),
  );
  await addDeliveries(scrape, ctx);
  scrape.gauge("active_runs", "Runs that this process is making for people.", {}, ctx.active.size);
  return {
    text: `${await scrape.registry.metrics()}\n${await processMetrics()}`,
    contentType: scrape.registry.contentType,
  };
}

function addHealth(
  scrape: Scrape,
  { id: pipeline, health: now, since, lag, lastRowAt, unrepaired }: PipelineHealth,
): void {
  for (const health of HEALTHS)
    scrape.gauge("health", "1 for how the pipeline stands now.", { pipeline, health }, Number(health === now));
  scrape.gauge("health_since_timestamp_seconds", "Since when, at the latest.", { pipeline }, secondsAt(since));
  scrape.gauge("lag_records", "Offsets that the group has yet to commit.", { pipeline }, lag ?? undefined);
  scrape.gauge("last_row_timestamp_seconds", "When the table last got rows.", { pipeline }, secondsAt(lastRowAt));
  scrape.gauge("unrepaired_records", "Missing records that have not been found since.", { pipeline }, unrepaired);
}

function addWatch(
  scrape: Scrape,
  labels: Labels,
  { state: now, everyMs, standing, checks: [check] }: WatchStatus,
): void {
  scrape.gauge("watch_interval_seconds", "How often the pipeline is checked.", labels, everyMs / 1000);
  for (const state of WATCH_CONDITIONS) {
    scrape.gauge("watch_state", "1 for the state that the watch is in.", { ...labels, state }, Number(state === now));
  }
  const times = [
    ["last_check", "When the last check was made.", standing?.lastCheckAt],
    ["checked_until", "Where the next check begins.", standing?.checkedUntil],
    ["undecided_since", "Since when some records have been undecided.", standing?.undecidedSince],
  ] as const;
  for (const [name, help, at] of times) scrape.gauge(`${name}_timestamp_seconds`, help, labels, secondsAt(at));
  const missing = standing?.missingFound ?? 0;
  scrape.counter("missing_records_found_total", "Missing records that checks found, each once.", labels, missing);
  if (!check) return;

  scrape.gauge("check_duration_seconds", "How long the newest window took to check.", labels, check.durationMs / 1000);
  const gravest = outcomeNow({ state: now, standing }, check);
  const help = "1 for the outcome of the newest window, unless an earlier one is graver.";
  for (const outcome of OUTCOMES) {
    scrape.gauge("check_outcome", help, { ...labels, outcome }, Number(outcome === gravest));
  }
  for (const bucket of BUCKETS) {
    scrape.gauge("check_records", "The newest window's records.", { ...labels, bucket }, check.accounting?.[bucket]);
  }
  scrape.gauge("check_duplicates", "The newest window's surplus rows.", labels, check.accounting?.duplicates);
  scrape.gauge("check_altered", "The newest window's rows with a wrong value.", labels, check.accounting?.altered);
}

async function addDeliveries(scrape: Scrape, { config, store }: ServiceContext): Promise<void> {
  for (const { id: pipeline, watch } of config.pipelines.values()) {
    const backlog = await store.deliveries.backlog(pipeline);
    for (const webhook of config.webhooks?.keys() ?? []) {
      const row = backlog.find((other) => other.webhook === webhook);
      if (!row && !watch?.notify?.includes(webhook)) continue;
      const labels = { pipeline, webhook };
      scrape.gauge("deliveries_waiting", "Alerts that the webhook has not taken yet.", labels, row?.waiting ?? 0);
      scrape.gauge("deliveries_failing", "Those of them whose last attempt failed.", labels, row?.failing ?? 0);
      const oldest = secondsAt(row?.oldestRaisedAt);
      scrape.gauge("deliveries_oldest_timestamp_seconds", "When the oldest of them was raised.", labels, oldest);
    }
  }
}

const TIMEOUT_MS = 3000;

/** Whether the store answers. Anyone may ask, so why it does not goes to the log only. */
export async function isHealthy(ctx: ServiceContext, timeoutMs: number = TIMEOUT_MS): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((_, reject) => {
    timer = setTimeout(reject, timeoutMs, new Error("The store did not answer in time."));
  });
  try {
    await Promise.race([ctx.store.ping(), late]);
    return true;
  } catch (err) {
    logOf(ctx).error({ event: "health.failed", err }, "The store cannot be read or written.");
    return false;
  } finally {
    clearTimeout(timer);
  }
}
