import { collectDefaultMetrics, Registry } from "prom-client";

/** Gauges that are named like counters, which promtool refuses. Each is the sum of a series that stays. */
const MISNAMED = ["nodejs_active_handles_total", "nodejs_active_requests_total", "nodejs_active_resources_total"];

let registry: Registry | undefined;

/** Begun at the first scrape, so a server that nobody scrapes measures nothing. */
export function processMetrics(): Promise<string> {
  if (!registry) {
    registry = new Registry();
    collectDefaultMetrics({ register: registry });
    for (const name of MISNAMED) registry.removeSingleMetric(name);
  }
  return registry.metrics();
}
