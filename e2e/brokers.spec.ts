import { expect, test } from "@playwright/test";
import { inject, readEndpoints } from "@/lab";
import { clusterAddresses } from "@/lab/services/cluster";
import { runSchema } from "@/lib/model/run";
import { documentedConfig } from "@/test/support/documented-config";
import { RunPage } from "./pages/run-page";
import { Rowtrace } from "./support/rowtrace";

test("a failed disk is named, with the partitions that went quiet", async ({ page }) => {
  test.slow();
  const { names, window, cleanup } = await inject("disk-failed");
  const { clickhouse } = readEndpoints();
  const rowtrace = new Rowtrace(
    documentedConfig("configuration.md#Producers and brokers", {
      "127.0.0.1:9092": clusterAddresses().join(),
      "http://127.0.0.1:8123": clickhouse.url,
      "${CH_PASSWORD}": clickhouse.reader.password,
      "topic: orders": `topic: ${names.topic}`,
      "table: orders": `table: ${names.table}`,
      "orders-loader": names.group,
    }),
  );
  try {
    const scope = ["--pipeline", "orders", "--from", window.from, "--to", window.to];
    const [{ stdout }] = await Promise.all([rowtrace.command("investigate", ...scope, "--json"), rowtrace.start()]);
    const run = runSchema.parse(JSON.parse(stdout));
    const runPage = new RunPage(page);
    await page.goto(`${rowtrace.url}/runs/${run.id}`);

    await expect(runPage.selectedStage).toHaveText(/^Kafka\s*Failing/);
    await expect(runPage.findings).toContainText(/the log dir \S+data-[01] of broker 2/);
    await expect(runPage.findings).toContainText("filebeat 8.16.1 is one of them");
    const rows = page.getByRole("list", { name: /^Partitions/ }).getByRole("listitem");
    await expect(rows.nth(1)).toContainText("Quiet since");
    await expect(rows.nth(0)).not.toContainText("Quiet");
    await expect(page.getByRole("tab", { name: "Traffic per partition" })).toHaveAttribute("aria-selected", "true");

    await page.goto(`${page.url()}?view=manager`);
    await expect(page.getByText("keeps writing to a failed disk")).toBeVisible();
    await expect(page.getByRole("main")).not.toContainText("data-");
  } finally {
    await rowtrace.remove();
    await cleanup();
  }
});
