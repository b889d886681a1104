import { expect, test } from "./support/test";

test.use({ scenario: "dlq-batch" });

test("dead letters show by cause and batch, with the suspect and the evidence", async ({
  page,
  request,
  runPage,
  finishedRun,
  incident,
}) => {
  const { partition, firstOffset, lastOffset, ids } = incident.lost;
  await runPage.open(finishedRun.id);
  await runPage.openView("Dead letters");
  await expect(page).toHaveURL(/\?view=dead-letters$/);

  const totals = runPage.deadLetters.getByRole("list", { name: "Totals" }).getByRole("listitem");
  await expect(totals).toHaveText(["3 not in the table", "0 already in the table", "1 root cause"]);
  const cause = runPage.deadLetters.getByRole("region", { name: "Root cause" });
  await expect(cause).toContainText(/from the stack trace.*Cannot parse input/);
  await expect(cause).toContainText(`3 records from partition ${partition}, offsets ${firstOffset} to ${lastOffset}`);
  const suspects = cause.getByRole("list", { name: "Suspects" }).getByRole("listitem");
  await expect(suspects).toHaveText([new RegExp(`^Inferred.*${ids[1] ?? "no id"}.*2 boxes`)]);
  expect(await (await request.get(`/api/v1/runs/${finishedRun.id}/triage`)).json()).toEqual(finishedRun.triage);

  const link = runPage.deadLetters.getByRole("link").last();
  const title = await link.innerText();
  await link.click();
  await expect(runPage.selectedTab).toHaveText(title);
  await expect(runPage.selectedTab).toBeInViewport();
  await page.goBack();

  await page.setViewportSize({ width: 360, height: 740 });
  await expect(cause).toBeVisible();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
});
