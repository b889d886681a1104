import { MARKUP, PIPELINE } from "./support/incident";
import { expect, test } from "./support/test";

test("the selection is in the address, and Back and Forward step through it", async ({
  page,
  runPage,
  finishedRun,
  incident: { lost },
}) => {
  await runPage.open(finishedRun.id);
  await expect(page).toHaveTitle(`Rows missing · ${PIPELINE} · Rowtrace`);
  await runPage.stage("Insert").click();
  await expect(page).toHaveURL(/\?stage=insert$/);
  await expect(runPage.selectedStage).toContainText("Insert");
  const firstTab = await runPage.selectedTab.innerText();
  await page.getByRole("tab").last().click();
  await expect(page).toHaveURL(/\?stage=insert&evidence=\w+$/);
  await expect(runPage.selectedTab).not.toHaveText(firstTab);
  await runPage.range(lost.partition, lost.firstOffset).click();
  await expect(page).toHaveURL(new RegExp(`&range=${lost.partition}-${lost.firstOffset}-${lost.lastOffset}$`));
  await expect(runPage.selectedRange).toBeVisible();

  await page.goBack();
  await expect(runPage.selectedRange).toBeHidden();
  await page.goBack();
  await expect(runPage.selectedTab).toHaveText(firstTab);
  await page.goBack();
  await expect(runPage.selectedStage).toContainText("Connector");
  await page.goForward();
  await expect(runPage.selectedStage).toContainText("Insert");
});

test("values that the run does not have fall back to the blamed stage", async ({ runPage, finishedRun }) => {
  await runPage.open(finishedRun.id, "?stage=nonsense&evidence=e9999&range=99-1-x");
  await expect(runPage.selectedStage).toContainText("Connector");
  await expect(runPage.evidence).toBeVisible();
  await expect(runPage.selectedRange).toBeHidden();
});

test("a finding links to its evidence", async ({ runPage, finishedRun }) => {
  await runPage.open(finishedRun.id);
  const link = runPage.findings.getByRole("listitem").first().getByRole("link").last();
  const title = await link.innerText();
  await expect(runPage.selectedTab).not.toHaveText(title);
  await link.click();
  await expect(runPage.selectedTab).toHaveText(title);
});

test("the offset map works by keyboard", async ({ page, runPage, finishedRun, incident: { lost } }) => {
  await runPage.open(finishedRun.id);
  await runPage.evidence.locator('[tabindex="0"], summary, button:enabled').last().focus();
  await page.keyboard.press("Tab");
  await expect(runPage.range(lost.partition, lost.firstOffset)).toBeFocused();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(runPage.selectedRange).toContainText("1 present");
  await expect(runPage.selectedRange).toContainText(`partition ${lost.partition + 1}`);
});

test("markup in a record shows as text", async ({ page, runPage, finishedRun, incident: { lost } }) => {
  const dialogs: string[] = [];
  page.on("dialog", (dialog) => {
    dialogs.push(dialog.message());
    void dialog.dismiss();
  });
  await runPage.open(finishedRun.id, "?stage=insert");
  await runPage.range(lost.partition, lost.firstOffset).click();
  const record = runPage.records.filter({ hasText: MARKUP });
  await record.locator("summary").click();
  await expect(record.getByText(MARKUP)).toBeVisible();
  await expect(page.getByRole("main").locator("img, script")).toHaveCount(0);
  expect(dialogs).toEqual([]);
});

test("Run again makes a new run of the same window", async ({ page, runPage, finishedRun }) => {
  await runPage.open(finishedRun.id);
  await runPage.runAgain.click();
  await page.waitForURL((url) => !url.pathname.includes(finishedRun.id));
  await runPage.untilFinished();
  await page.getByRole("link", { name: "JSON" }).click();
  await page.waitForURL(/\/api\/v1\/runs\//);
  const again: unknown = JSON.parse(await page.locator("pre").innerText());
  expect(again).toMatchObject({ window: finishedRun.window, accounting: finishedRun.accounting });
});

test("an unknown run or pipeline is not found, and says where to go", async ({ page, allowedErrors }) => {
  allowedErrors.push(/status of 404/);
  for (const path of ["/runs/nonsense", "/pipelines/nonsense", `/pipelines/${PIPELINE}?before=nonsense`]) {
    expect((await page.goto(path))?.status()).toBe(404);
    await expect(page.getByRole("link", { name: "See all pipelines" })).toBeVisible();
  }
});

test.describe("before any script has run", () => {
  test.use({ javaScriptEnabled: false });

  test("the server has rendered the selection", async ({ page, runPage, finishedRun, incident: { lost } }) => {
    const range = `${lost.partition}-${lost.firstOffset}-${lost.lastOffset}`;
    await page.goto(`/runs/${finishedRun.id}?stage=insert&range=${range}`);
    await expect(runPage.selectedStage).toContainText("Insert");
    await expect(runPage.sql).toContainText("SELECT");
    await expect(runPage.records).toContainText(lost.ids);
  });
});
