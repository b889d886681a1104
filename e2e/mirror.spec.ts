import fs from "node:fs";
import { expect, test } from "@playwright/test";
import { parse } from "yaml";
import { inject, readEndpoints } from "@/lab";
import { ensureStandby } from "@/lab/services/mirror";
import { documentedConfig } from "@/test/support/documented-config";
import { RunPage } from "./pages/run-page";
import { Rowtrace } from "./support/rowtrace";

const UNSAFE =
  "Failover is not safe: 2 consumer groups have no position on the target, and would redo 468 records or skip 92 records.";

test("a mirror with no checkpoints is shown as unsafe to fail over to, with what each group would suffer", async ({
  page,
}) => {
  const { names, window, cases, cleanup } = await inject("mirror-no-checkpoints", { pipelineId: "orders" });
  const staged = parse(fs.readFileSync(cases[0].configFile, "utf8")) as {
    pipelines: { orders: { mirror: { sourceAlias: string; targetAlias: string } } };
  };
  const { sourceAlias, targetAlias } = staged.pipelines.orders.mirror;
  const rowtrace = new Rowtrace(
    documentedConfig("mirror.md", {
      "kafka-a:9092": readEndpoints().kafka.brokers.join(),
      "kafka-b:9092": (await ensureStandby()).broker,
      "topic: orders": `topic: ${names.topic}`,
      "sourceAlias: A": `sourceAlias: ${sourceAlias}`,
      "targetAlias: B": `targetAlias: ${targetAlias}`,
    }),
  );
  try {
    const scope = ["--pipeline", "orders", "--from", window.from, "--to", window.to];
    const [{ stdout, exitCode }] = await Promise.all([rowtrace.command("investigate", ...scope), rowtrace.start()]);
    expect(exitCode).toBe(1);
    expect(stdout).toContain("Failover: Not safe");
    expect(stdout).toContain("partition 3: source 23, target none; reread 23 if earliest, skipped 12 if latest");

    await page.goto(`${rowtrace.url}/pipelines/orders`);
    await expect(page.getByText("Copies the topic to another cluster")).toBeVisible();
    await expect(page.getByRole("region", { name: "New run" })).toBeVisible();
    await expect(page.getByRole("region", { name: "Risk review" })).toHaveCount(0);

    const id = /Run (\S+) is stored/.exec(stdout)?.[1] ?? "";
    await page.goto(`${rowtrace.url}/runs/${id}`);
    const runPage = new RunPage(page);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(UNSAFE);
    await expect(runPage.verdict).toContainText("Failover: not safe");
    await expect(runPage.findings).toContainText("Likely causes: the default groups.exclude leaves out connect-.*");
    const billing = page.getByRole("region", { name: "Failover" }).getByRole("listitem").first();
    await expect(billing).toContainText("earliest would redo 188 records, and latest would skip 92 records");
    await billing.getByText("8 partitions").click();
    await expect(billing.getByRole("row").filter({ hasText: "23 if earliest" })).toContainText("12 if latest");
    await page.setViewportSize({ width: 360, height: 740 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);

    await page.goto(`${rowtrace.url}/runs/${id}?view=plan`);
    await expect(runPage.steps).toHaveText([/carry the positions over/, /Check the same window again/]);

    await page.goto(`${rowtrace.url}/runs/${id}?view=manager`);
    await expect(page.getByRole("heading", { level: 1 })).toContainText(
      "Switching to the second site would not be safe.",
    );
    await expect(page.getByText("not how far each application has got")).toBeVisible();

    const postMortem = await page.request.get(`${rowtrace.url}/api/v1/runs/${id}/files/postmortem.md`);
    expect(await postMortem.text()).toContain(
      "| 3 | 23 if earliest | 12 if latest | 0 | 23 | auto.offset.reset | none |",
    );
  } finally {
    await rowtrace.remove();
    await cleanup();
  }
});
