import { test as base, expect } from "@playwright/test";
import { findEndpoints } from "@/lab";
import { runSchema, type Run } from "@/lib/model/run";
import { PipelinePage } from "../pages/pipeline-page";
import { PipelinesPage } from "../pages/pipelines-page";
import { RunPage } from "../pages/run-page";
import { configFor, UNSENT_IDS } from "./config";
import { injectIncident, PIPELINE, type Incident } from "./incident";
import { Rowtrace } from "./rowtrace";
import { startSilentServer } from "./silent-server";
import { startUpstreamServer, type UpstreamServer } from "./upstream-server";

interface WorkerFixtures {
  scenario: string;
  incident: Incident;
  upstream: UpstreamServer;
  rowtrace: Rowtrace;
  /** The incident as `rowtrace investigate --json` printed it, into the store that the server reads. */
  finishedRun: Run;
}

interface TestFixtures {
  /** Browsers log each refused request. A test that provokes one adds its pattern here; any other error fails it. */
  allowedErrors: RegExp[];
  pipelinesPage: PipelinesPage;
  pipelinePage: PipelinePage;
  runPage: RunPage;
}

const SLOW_WORKER_FIXTURE = { scope: "worker", timeout: 180_000 } as const;

export const test = base.extend<TestFixtures, WorkerFixtures>({
  scenario: ["markup-drop", { scope: "worker", option: true }],

  incident: [
    async ({ scenario }, use) => {
      if (!process.env.LAB_DIR) {
        throw new Error("These tests stop their lab, so they need one of their own in LAB_DIR. Use: npm run test:e2e");
      }
      const incident = await injectIncident(scenario);
      await use(incident);
      if (findEndpoints()) await incident.cleanup();
    },
    SLOW_WORKER_FIXTURE,
  ],

  upstream: [
    async ({ incident }, use) => {
      const upstream = await startUpstreamServer([...incident.fates.map(({ record }) => record.id), ...UNSENT_IDS]);
      await use(upstream);
      await upstream.close();
    },
    SLOW_WORKER_FIXTURE,
  ],

  rowtrace: [
    async ({ incident, upstream }, use) => {
      const silent = await startSilentServer();
      const rowtrace = new Rowtrace(configFor(incident, silent.url, upstream.url));
      try {
        await rowtrace.start();
        await use(rowtrace);
      } finally {
        await rowtrace.remove();
        await silent.close();
      }
    },
    SLOW_WORKER_FIXTURE,
  ],

  finishedRun: [
    async ({ rowtrace, incident: { window } }, use) => {
      const scope = ["--pipeline", PIPELINE, "--from", window.from, "--to", window.to];
      const printed: unknown = JSON.parse((await rowtrace.command("investigate", ...scope, "--json")).stdout);
      const run = runSchema.parse(printed);
      expect(run).toEqual(printed);
      await use(run);
    },
    SLOW_WORKER_FIXTURE,
  ],

  baseURL: ({ rowtrace }, use) => use(rowtrace.url),

  allowedErrors: [
    async ({ page, rowtrace }, use) => {
      const allowed: RegExp[] = [];
      const errors: string[] = [];
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("console", (message) => {
        if (message.type() === "error") errors.push(message.text());
      });
      page.on("request", (request) => {
        if (
          !request
            .url()
            .replace(/^blob:/, "")
            .startsWith(rowtrace.url)
        )
          errors.push(`A request left the server: ${request.url()}`);
      });
      await use(allowed);
      expect(errors.filter((error) => !allowed.some((pattern) => pattern.test(error)))).toEqual([]);
    },
    { auto: true },
  ],

  pipelinesPage: ({ page }, use) => use(new PipelinesPage(page)),
  pipelinePage: ({ page }, use) => use(new PipelinePage(page)),
  runPage: ({ page }, use) => use(new RunPage(page)),
});

export { expect };
