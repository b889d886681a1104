import { expect, test } from "@playwright/test";
import { inject, readEndpoints } from "@/lab";
import { runSchema } from "@/lib/model/run";
import { documentedConfig } from "@/test/support/documented-config";
import { Rowtrace } from "./support/rowtrace";

test("a plain consumer that commits first is blamed for the range that it lost", async ({ page }) => {
  const { names, window, cleanup } = await inject("auto-commit-loss");
  const { kafka, clickhouse } = readEndpoints();
  const rowtrace = new Rowtrace(
    documentedConfig("clickhouse.md#A plain consumer", {
      "127.0.0.1:9092": kafka.brokers.join(),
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
    await page.goto(`${rowtrace.url}/runs/${runSchema.parse(JSON.parse(stdout)).id}`);

    await expect(page.getByRole("heading", { level: 1 })).toContainText("5 records were dropped by the consumer");
    await expect(page.getByText("committed past partition 2, offsets 5 to 9")).toContainText(
      "commits before it writes",
    );
    await expect(page.getByText("Decided by id").first()).toBeVisible();

    await page.goto(`${page.url()}?view=manager`);
    await expect(page.getByRole("heading", { level: 1 })).toContainText("5 of 13 records");
  } finally {
    await rowtrace.remove();
    await cleanup();
  }
});
