import fs from "node:fs";
import { readEndpoints } from "./endpoints";
import { writeConfigFile } from "./harness/config-file";
import { withLab } from "./harness/connections";
import { logHorizonMs } from "./harness/log-horizon";
import { inject } from "./inject";
import type { Progress } from "./lifecycle";
import { labPath } from "./paths";

export interface DemoIncident {
  pipeline: string;
  from: string;
  to: string;
  scenario: string;
}

export interface Demo {
  configFile: string;
  incidentsFile: string;
  incidents: DemoIncident[];
}

const CAST = [
  { pipelineId: "orders", scenario: "silent-drop", records: 4000 },
  { pipelineId: "payments", scenario: "dlq-batch", records: 3000 },
  { pipelineId: "shipments", scenario: "poison-pill", records: 2000 },
  { pipelineId: "invoices", scenario: "adjacent-day", records: 2400 },
  { pipelineId: "refunds", scenario: "healthy", records: 1600 },
  { pipelineId: "revenue", scenario: "short-revenue", records: 0 },
  { pipelineId: "clicks", scenario: "engine-skipped", records: 0 },
];
const LONGEST_SPAN_MS = 10 * 60_000;
const HORIZON_MARGIN_MS = 2000;

/** Fills the running lab with a few incidents among ordinary traffic, and writes one config for all of them. */
export async function demo(progress: Progress = () => undefined): Promise<Demo> {
  // A record older than the logs would make its window undecidable, so a young lab gets a short one.
  const sinceHorizonMs = Date.now() - (await withLab(logHorizonMs)) - HORIZON_MARGIN_MS;
  const spanMs = Math.max(0, Math.min(LONGEST_SPAN_MS, sinceHorizonMs));

  progress(`Injecting ${CAST.length} incidents`);
  const results = await Promise.allSettled(
    CAST.map(async ({ pipelineId, scenario, records }) => {
      const injection = await inject(scenario, { pipelineId, backdrop: { records, spanMs }, keepFlowing: false });
      progress(`${pipelineId}: ${scenario}, ${injection.cases[0].expected.accounting.total} records`);
      return { pipelineId, ...injection };
    }),
  );
  const injected = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  const failure = results.find((result) => result.status === "rejected");
  if (failure) {
    await Promise.allSettled(injected.map(({ cleanup }) => cleanup()));
    throw failure.reason;
  }

  const configFile = labPath("demo", "rowtrace.yaml");
  const incidentsFile = labPath("demo", "incidents.json");
  const pipelines = Object.fromEntries(injected.map(({ pipelineId, names }) => [pipelineId, names]));
  const incidents = injected.map(({ pipelineId, window, scenario }) => ({ pipeline: pipelineId, ...window, scenario }));
  writeConfigFile(configFile, readEndpoints(), pipelines, { identity: true });
  fs.writeFileSync(incidentsFile, `${JSON.stringify(incidents, null, 2)}\n`);
  return { configFile, incidentsFile, incidents };
}
