import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import type { APIRequestContext, Page } from "@playwright/test";
import { incidentSchema, type Incident } from "@/lib/model/incident";
import type { Run, Snapshot } from "@/lib/model/run";
import { sampleBundle } from "@/lib/store/snapshot.fixture";
import { IncidentPage } from "../pages/incident-page";
import { ShareDialog } from "../pages/share-dialog";
import { SIGN_IN, signIn } from "./accounts";
import { Rowtrace } from "./rowtrace";
import { startSilentServer } from "./silent-server";
import { test as base, expect } from "./test";

const DEMO_FILES = { orders: "01-silent-drop", payments: "02-dlq-batch", refunds: "05-healthy" };

/** Nothing behind it ever answers, so its runs go on until they are cancelled. */
export const SILENT_PIPELINE = "silent";

function configFor(silentUrl: string): object {
  return {
    signIn: SIGN_IN,
    connections: {
      events: { kind: "kafka", brokers: [new URL(silentUrl).host] },
      warehouse: { kind: "clickhouse", url: silentUrl, username: "nobody", password: "" },
    },
    pipelines: {
      [SILENT_PIPELINE]: {
        kafka: { connection: "events", topic: "orders" },
        consumer: { group: "loader" },
        sink: { connection: "warehouse", database: "shop", table: "orders" },
        limits: { callTimeout: "5m" },
      },
    },
  };
}

/** Writes a copy under a new id, since a run can be in one incident only. */
export function demoBundleOf(pipeline: keyof typeof DEMO_FILES, folder: string): { run: Run; file: string } {
  const source = path.resolve(import.meta.dirname, `../../demo/${DEMO_FILES[pipeline]}.json.gz`);
  const { runs } = JSON.parse(gunzipSync(fs.readFileSync(source)).toString()) as { runs: [{ snapshot: Snapshot }] };
  const [{ snapshot }] = runs;
  snapshot.run.id = randomBytes(8).toString("hex");
  const file = path.join(folder, `${snapshot.run.id}.json.gz`);
  fs.writeFileSync(file, gzipSync(JSON.stringify(sampleBundle(snapshot))));
  return { run: snapshot.run, file };
}

/** What an investigator's script does, to set a scene. */
class Oncall {
  constructor(
    readonly request: APIRequestContext,
    private readonly rowtrace: Rowtrace,
  ) {}

  async post(route: string, data?: object): Promise<unknown> {
    const response = await this.request.post(`/api/v1/${route}`, { data });
    await expect(response).toBeOK();
    return response.json();
  }

  async recordedRun(pipeline: keyof typeof DEMO_FILES): Promise<Run> {
    const { run, file } = demoBundleOf(pipeline, this.rowtrace.folder);
    expect(await this.rowtrace.command("import", file)).toMatchObject({ exitCode: 0 });
    return run;
  }

  async cancelledRun(): Promise<{ id: string }> {
    const run = (await this.post("runs", { pipeline: SILENT_PIPELINE, last: "5m" })) as { id: string };
    await this.cancel(run.id);
    return run;
  }

  async cancel(id: string): Promise<void> {
    await this.post(`runs/${id}/cancel`);
    await expect.poll(async () => (await this.request.get(`/api/v1/runs/${id}`)).status()).toBe(410);
  }

  async openIncident(run: { id: string }, details: object = {}): Promise<Incident> {
    return incidentSchema.parse(await this.post("incidents", { runs: [run.id], ...details }));
  }
}

interface Fixtures {
  oncall: Oncall;
  incidentPage: IncidentPage;
  shareDialog: ShareDialog;
}

/** A server with sign-in and no lab. `page` starts out signed in as nobody. */
export const test = base.extend<Fixtures>({
  rowtrace: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads the fixtures that it needs from the pattern.
    async ({}, use) => {
      const silent = await startSilentServer();
      const rowtrace = new Rowtrace(configFor(silent.url));
      try {
        await rowtrace.start();
        await use(rowtrace);
      } finally {
        await rowtrace.remove();
        await silent.close();
      }
    },
    { scope: "worker", timeout: 180_000 },
  ],

  oncall: async ({ request, rowtrace }, use) => {
    await signIn(request, "investigator");
    await use(new Oncall(request, rowtrace));
  },
  incidentPage: ({ page }, use) => use(new IncidentPage(page)),
  shareDialog: ({ page }, use) => use(new ShareDialog(page)),
});

/** What a run holds that only engineers may see. */
export function detailOf({ records, evidence }: Run): string[] {
  const ids = records.flatMap(({ id }) => id ?? []).slice(0, 3);
  expect(ids).toHaveLength(3);
  expect(evidence.some(({ text }) => text.includes("query_log"))).toBe(true);
  return [...ids, "query_log"];
}

/** Opens a page, and gives its HTML as it was sent, which includes the React payload. */
export async function sourceOf(page: Page, url: string): Promise<string> {
  return (await (await page.goto(url))?.text()) ?? "";
}

export { expect };
