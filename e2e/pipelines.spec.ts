import path from "node:path";
import { IDLE_PIPELINE, STUCK_PIPELINE } from "./support/config";
import { PIPELINE } from "./support/incident";
import { Rowtrace } from "./support/rowtrace";
import { expect, test } from "./support/test";

test("the list shows a loss that stands, and leads to its run", async ({ pipelinesPage, runPage, finishedRun }) => {
  await pipelinesPage.open();
  await expect(pipelinesPage.row(IDLE_PIPELINE)).toContainText("None yet");
  await expect(pipelinesPage.row(IDLE_PIPELINE)).toContainText("1 task running");
  // Its ClickHouse never answers, which holds up no other row.
  await expect(pipelinesPage.row(STUCK_PIPELINE)).toContainText("Unknown");
  await expect(pipelinesPage.row(PIPELINE)).toContainText("Failing");
  await pipelinesPage.row(PIPELINE).getByRole("link", { name: "3 records are missing." }).click();
  await expect(runPage.verdict).toContainText(finishedRun.verdict.headline);
});

test("a recorded run is labelled wherever it shows, and cannot be run", async ({
  page,
  rowtrace,
  finishedRun,
  pipelinesPage,
  pipelinePage,
  runPage,
  allowedErrors,
}) => {
  const elsewhere = new Rowtrace(null);
  try {
    await elsewhere.start();
    allowedErrors.push(new RegExp(`left the server: ${elsewhere.url}/`));
    await page.goto(elsewhere.url);
    await expect(page.getByRole("heading", { name: "No pipelines yet" })).toBeVisible();

    const bundle = path.join(elsewhere.folder, "run.json.gz");
    expect((await rowtrace.command("export", finishedRun.id, bundle)).exitCode).toBe(0);
    expect((await elsewhere.command("import", bundle)).exitCode).toBe(0);
    await page.reload();
    await expect(pipelinesPage.row(PIPELINE)).toContainText("Recorded");

    await pipelinesPage.row(PIPELINE).getByRole("link", { name: "Past runs" }).click();
    await expect(pipelinePage.form).toContainText("cannot be run");
    await expect(pipelinePage.startButton).toBeHidden();
    await expect(pipelinePage.pastRuns).toContainText("Recorded");

    await pipelinePage.pastRuns.getByRole("link").click();
    await runPage.untilFinished();
    await expect(page.getByRole("main")).toContainText("Recorded run.");
    await expect(runPage.runAgain).toBeHidden();
    await page.goto("about:blank");
  } finally {
    await elsewhere.remove();
  }
});
