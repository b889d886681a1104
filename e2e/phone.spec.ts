import type { Page } from "@playwright/test";
import { SOURCED_PIPELINE } from "./support/config";
import { PIPELINE } from "./support/incident";
import { expect, test } from "./support/test";

test.use({ viewport: { width: 360, height: 740 }, hasTouch: true, colorScheme: "dark" });

async function expectNoOverflow(page: Page): Promise<void> {
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - window.innerWidth);
  expect(overflow, `${page.url()} is wider than the screen`).toBeLessThanOrEqual(0);
}

test("no page is wider than a phone", async ({ page, pipelinesPage, pipelinePage, runPage, finishedRun, incident }) => {
  await pipelinesPage.open();
  await expectNoOverflow(page);

  await pipelinePage.open(PIPELINE);
  await pipelinePage.enterWindow(incident.window);
  await pipelinePage.uploadIds(`${"a-long-file-name-".repeat(8)}.csv`, "1");
  await expectNoOverflow(page);

  await runPage.open(finishedRun.id);
  await runPage.range(incident.lost.partition, incident.lost.firstOffset).tap();
  await expect(runPage.selectedRange).toBeInViewport();
  for (const name of ["Upstream", "Kafka", "Connector", "Offsets", "Insert", "Table"]) {
    await runPage.stage(name).tap();
    await expect(page.getByRole("region", { name: `${name} stage` })).toBeInViewport();
    await expectNoOverflow(page);
  }
});

test("nor is a risk review, a plan or a list of journeys", async ({ page, pipelinePage, runPage, incident }) => {
  await pipelinePage.open(SOURCED_PIPELINE);
  await pipelinePage.review.getByRole("button", { name: "Review risks" }).tap();
  await pipelinePage.risks.first().locator("summary").first().tap();
  await expect(pipelinePage.risks.first().getByRole("button", { name: "Copy" })).toBeVisible();
  await expectNoOverflow(page);

  await pipelinePage.enterWindow(incident.window);
  await pipelinePage.start();
  await runPage.untilFinished();
  for (const view of ["Recovery plan", "Traced ids"]) {
    await runPage.openView(view);
    await expectNoOverflow(page);
  }
});

test("the colours follow the system's setting", async ({ page, pipelinesPage }) => {
  const brightness = async (): Promise<number> => {
    const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    return Number(/\d+/.exec(colour)?.[0]);
  };
  await pipelinesPage.open();
  expect(await brightness()).toBeLessThan(50);
  await page.emulateMedia({ colorScheme: "light" });
  expect(await brightness()).toBeGreaterThan(200);
});
