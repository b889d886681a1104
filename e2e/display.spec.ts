import type { Page } from "@playwright/test";
import type { NewShare } from "@/lib/model/share";
import { formatInstant, formatWindow } from "@/lib/wording/time";
import { SOURCED_PIPELINE } from "./support/config";
import { importRun } from "./support/import-run";
import { PIPELINE } from "./support/incident";
import { expect, test } from "./support/test";

const BROWSER_ZONE = "America/Los_Angeles";

async function choose(page: Page, option: string): Promise<void> {
  await page.getByRole("button", { name: "Time zone and theme" }).click();
  await page.getByRole("radio", { name: option }).check();
  await page.keyboard.press("Escape");
}

async function brightness(page: Page): Promise<number> {
  const colour = await page.evaluate(() => getComputedStyle(document.body).color);
  return 255 - Number(/\d+/.exec(colour)?.[0]);
}

test("every time follows the zone switch, which is remembered", async ({ page, runPage, finishedRun, incident }) => {
  const { id, window, timeline } = finishedRun;
  const chart = page.getByRole("region", { name: "Records over time" });
  await runPage.open(id);
  await runPage.range(incident.lost.partition, incident.lost.firstOffset).click();
  await expect(runPage.verdict).toContainText(`${formatWindow(window, "UTC")} UTC`);

  await choose(page, "Browser");
  await expect(runPage.verdict).toContainText(`${formatWindow(window, BROWSER_ZONE)} ${BROWSER_ZONE}`);
  await expect(runPage.evidence).toContainText(BROWSER_ZONE);
  await expect(runPage.selectedRange).toContainText(`time (${BROWSER_ZONE})`);
  await expect(chart).toContainText(BROWSER_ZONE);
  await expect(runPage.chart).toContainText(formatInstant(timeline[0]?.from ?? "", BROWSER_ZONE).slice(-5));

  // The server's own HTML has it, so nothing changes as the scripts load.
  const html = await (await page.request.get(`/runs/${id}`)).text();
  expect(html).toContain(`${formatWindow(window, BROWSER_ZONE)} ${BROWSER_ZONE}`);
  await page.goto(`/runs/${id}?view=plan`);
  await expect(runPage.plan).toContainText(new RegExp(`Kept until about \\d+ \\w+ \\d\\d:\\d\\d ${BROWSER_ZONE}`));
  await page.goto(`/pipelines/${PIPELINE}`);
  await expect(page.getByRole("region", { name: "Past runs" })).toContainText(BROWSER_ZONE);

  const field = page.getByRole("combobox", { name: "Time zone", exact: true });
  await expect(field).toHaveValue(BROWSER_ZONE);
  await choose(page, "UTC");
  await expect(field).toHaveValue("UTC");
  await field.fill("Asia/Tokyo");
  await choose(page, "Browser");
  await expect(field).toHaveValue("Asia/Tokyo");
});

test("times are in the pipeline's zone until UTC is chosen", async ({ page, runPage, finishedRun, rowtrace }) => {
  const run = { ...finishedRun, id: "shanghai", timezone: "Asia/Shanghai" };
  await importRun(rowtrace, run);
  await runPage.open(run.id);
  await expect(runPage.verdict).toContainText(`${formatWindow(run.window, "Asia/Shanghai")} Asia/Shanghai`);
  await choose(page, "UTC");
  await expect(runPage.verdict).toContainText(`${formatWindow(run.window, "UTC")} UTC`);
});

test("a remembered zone gives way when the browser has moved", async ({ context, runPage, finishedRun, rowtrace }) => {
  await context.addCookies([{ name: "rowtrace-zone", value: "browser:Asia/Tokyo", url: rowtrace.url }]);
  await runPage.open(finishedRun.id);
  await expect(runPage.verdict).toContainText(BROWSER_ZONE);
});

test("the theme can differ from the system's, is remembered, and is light on paper", async ({
  page,
  pipelinesPage,
}) => {
  await pipelinesPage.open();
  await choose(page, "Dark");
  expect(await brightness(page)).toBeLessThan(50);
  expect(await (await page.request.get("/")).text()).toContain('data-theme="dark"');

  await page.emulateMedia({ media: "print" });
  expect(await brightness(page)).toBeGreaterThan(200);
  await expect(page.getByRole("banner")).toBeHidden();

  await page.emulateMedia({ media: "screen", colorScheme: "dark" });
  await choose(page, "Light");
  expect(await brightness(page)).toBeGreaterThan(200);
  await choose(page, "System");
  expect(await brightness(page)).toBeLessThan(50);
});

test("nothing in a run's views leads out of a share link", async ({
  page,
  request,
  pipelinePage,
  runPage,
  incident,
}) => {
  await pipelinePage.open(SOURCED_PIPELINE);
  await pipelinePage.enterWindow(incident.window);
  await pipelinePage.uploadIds("ids.csv", Array.from({ length: 300 }, (_, index) => index + 1).join("\n"));
  await pipelinePage.start();
  await runPage.untilFinished();
  const shared = await request.post(`/api/v1/runs/${runPage.id}/shares`, { data: { audience: "engineer" } });
  const { path } = (await shared.json()) as NewShare;

  await page.goto("about:blank");
  const reached: string[] = [];
  page.on("request", (sent) => reached.push(sent.url()));
  const collectLinks = async (): Promise<void> => {
    const targets = (elements: (HTMLAnchorElement | HTMLFormElement)[]): string[] =>
      elements.map((element) => (element instanceof HTMLFormElement ? element.action : element.href));
    reached.push(...(await page.locator("a[href], form").evaluateAll(targets)));
  };
  await page.goto(path);
  await runPage.untilFinished();
  await expect(page.getByRole("banner")).toContainText("Read-only");
  await expect(page.getByRole("banner").getByRole("link")).toHaveCount(0);
  await collectLinks();
  expect((await runPage.download("Download these rows as CSV")).name).toMatch(/evidence-.*\.csv$/);
  await runPage.openView("Recovery plan");
  await collectLinks();
  await runPage.openView("Traced ids");
  await runPage.journeys.sort("Id", "ascending");
  await runPage.journeys.goToEnd();
  await expect(runPage.journeys.row(300)).toContainText("300");
  await page.getByRole("searchbox", { name: "Find an id" }).fill("299");
  await page.keyboard.press("Enter");
  await expect(runPage.journeys.column(1)).toHaveText(["299"]);
  await collectLinks();

  const paths = reached.map((url) => new URL(url).pathname);
  expect(paths.filter((one) => !one.startsWith(path) && !/^\/(_next\/static\/|icon\.svg)/.test(one))).toEqual([]);
});
