import { down } from "@/lab";
import { runSchema } from "@/lib/model/run";
import { PIPELINE } from "./support/incident";
import { expect, test } from "./support/test";

test.use({ scenario: "silent-drop" });

test("finds a silent drop, and shows the same page after a restart with the lab stopped", async ({
  page,
  request,
  incident,
  rowtrace,
  pipelinesPage,
  pipelinePage,
  runPage,
}) => {
  const { partition, firstOffset, lastOffset, ids } = incident.lost;

  await test.step("start a run from the form", async () => {
    await pipelinesPage.open();
    await pipelinesPage.investigate(PIPELINE);
    await pipelinePage.enterWindow(incident.window);
    await pipelinePage.start();
    await runPage.untilFinished();
  });

  await test.step("the connector stage fails", async () => {
    await expect(runPage.verdict).toContainText("Rows missing");
    await expect(runPage.accounting).toContainText("8 present");
    await expect(runPage.accounting).toContainText("3 lost");
    await expect(runPage.stage("Upstream")).toContainText("Skipped");
    await expect(runPage.stage("Kafka")).toContainText("Clear");
    await expect(runPage.selectedStage).toHaveText(/^Connector\s*Failing/);
    await expect(runPage.findings).toContainText("Next step");
  });

  await test.step("open the insert stage's SQL and its rows, and copy it", async () => {
    const token = `${incident.names.topic}-${partition}-${firstOffset}-${lastOffset}`;
    await runPage.stage("Insert").click();
    await runPage.openTab("Irregular inserts");
    await expect(runPage.sql).toContainText("query_log");
    await expect(runPage.rawRows.filter({ hasText: token })).toHaveCount(1);
    await expect(runPage.evidence).toContainText("1 row, complete");

    const run = runSchema.parse(await (await request.get(`/api/v1/runs/${runPage.id}`)).json());
    expect(await runPage.copyEvidence()).toBe(run.evidence.find(({ title }) => title === "Irregular inserts")?.text);
  });

  await test.step("click the lost range and see its records", async () => {
    await runPage.range(partition, firstOffset).click();
    await expect(runPage.selectedRange).toContainText("3 lost");
    await expect(runPage.selectedRange).toContainText(`offsets ${firstOffset} to ${lastOffset}`);
    await expect(runPage.selectedRange).toContainText("3 of 3 records kept");
    await expect(runPage.records).toContainText(ids);
  });

  await test.step("stop the lab and restart the server", async () => {
    await expect(runPage.evidence.getByRole("button", { name: "Copy", exact: true })).toBeVisible();
    const address = page.url();
    const before = await runPage.text();
    await page.goto("about:blank");

    expect(await down()).toContain("kafka");
    await rowtrace.stop();
    await expect(fetch(address)).rejects.toThrow();
    await rowtrace.start();

    await page.goto(address);
    await runPage.untilFinished();
    await expect.poll(() => runPage.text()).toBe(before);
  });
});
