import type { Page } from "@playwright/test";
import { withLab } from "@/lab";
import { importResultSchema } from "@/lib/model/bundle";
import { runSchema } from "@/lib/model/run";
import { newShareSchema } from "@/lib/model/share";
import { configFor } from "./support/config";
import { MARKUP, PIPELINE } from "./support/incident";
import { Rowtrace } from "./support/rowtrace";
import { expect, test } from "./support/test";

async function expectAsText(page: Page, url: string): Promise<void> {
  await page.goto(url);
  await expect(page.locator("main").getByText(MARKUP).locator("visible=true").first()).toBeVisible();
  await expect(page.locator("main img, main script")).toHaveCount(0);
}

// Kafka allows no such name, so it can only come from a connector's config or from a bundle.
test("markup in the name of a connector's topic shows as text", async ({ page, incident, rowtrace, allowedErrors }) => {
  const connector = `${incident.names.connector}-markup`;
  await withLab((lab) =>
    lab.connect.configure(connector, {
      "connector.class": lab.endpoints.connect.sinkClass,
      topics: MARKUP,
      hostname: "127.0.0.1",
    }),
  );
  const config = configFor(incident, rowtrace.url, rowtrace.url) as { pipelines: Record<string, object> };
  config.pipelines[PIPELINE] = {
    ...config.pipelines[PIPELINE],
    kafka: { connection: "events" },
    consumer: { connection: "workers", connector },
  };
  // The other tests expect the shared server's latest run to be of the incident.
  const own = new Rowtrace(config);
  try {
    const investigated = own.command("investigate", "--pipeline", PIPELINE, "--last", "1h", "--json");
    const [{ stdout }] = await Promise.all([investigated, own.start()]);
    allowedErrors.push(new RegExp(`A request left the server: ${own.url}/`));
    await expectAsText(page, `${own.url}/runs/${runSchema.parse(JSON.parse(stdout)).id}?stage=kafka`);
  } finally {
    await own.remove();
    await withLab((lab) => lab.connect.remove(connector));
  }
});

test("markup in a bundle's topic and records shows as text, also through a link", async ({
  page,
  request,
  incident,
  finishedRun,
  allowedErrors,
}) => {
  const bundle = await (await request.get(`/api/v1/runs/${finishedRun.id}/files/bundle.json`)).text();
  const other = new Rowtrace(null);
  try {
    await other.start();
    allowedErrors.push(new RegExp(`A request left the server: ${other.url}/`));
    const data = Buffer.from(bundle.replaceAll(incident.names.topic, MARKUP));
    const { subject } = importResultSchema.parse(
      await (await request.post(`${other.url}/api/v1/bundles`, { data })).json(),
    );
    const shared = await request.post(`${other.url}/api/v1/runs/${subject.id}/shares`, {
      data: { audience: "engineer" },
    });
    const link = other.url + newShareSchema.parse(await shared.json()).path;
    const { partition, firstOffset, lastOffset } = incident.lost;
    for (const view of ["?stage=kafka", "?view=plan", `?range=${partition}-${firstOffset}-${lastOffset}`]) {
      await expectAsText(page, link + view);
    }
  } finally {
    await other.remove();
  }
});
