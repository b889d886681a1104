import type { RunState } from "@/lib/model/run-state";
import { STUCK_PIPELINE } from "./support/config";
import { expect, test } from "./support/test";

test("a run shows its progress and can be cancelled", async ({ page, request, pipelinePage, runPage }) => {
  await pipelinePage.open(STUCK_PIPELINE);
  await pipelinePage.choose("15 min");
  await pipelinePage.start();
  await expect(runPage.status.getByRole("progressbar")).toBeVisible();
  await expect(runPage.stage("Kafka")).toContainText("Clear");
  await expect(runPage.stage("Insert")).toContainText("Checking");

  const running = await request.get(`/api/v1/runs/${runPage.id}`);
  expect(running.status()).toBe(202);
  const { window } = (await running.json()) as RunState;
  expect(Date.parse(window.to) - Date.parse(window.from)).toBe(15 * 60_000);

  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(runPage.status).toContainText("This run was cancelled");
  await expect(runPage.stage("Insert")).toContainText("Not checked");
  await expect(runPage.runAgain).toBeEnabled();

  const cancelled = await request.get(`/api/v1/runs/${runPage.id}`);
  expect(cancelled.status()).toBe(410);
  expect(await cancelled.json()).toMatchObject({ status: "cancelled" });
});

test("an open page says that the server is gone, then that its run was interrupted", async ({
  context,
  rowtrace,
  pipelinePage,
  runPage,
  allowedErrors,
}) => {
  allowedErrors.push(/net::ERR_/);
  await pipelinePage.open(STUCK_PIPELINE);
  await pipelinePage.start();
  await expect(runPage.stage("Insert")).toContainText("Checking");

  // Cut off first, or one last poll might or might not reach the server as it stops.
  await context.setOffline(true);
  await rowtrace.stop();
  await expect(runPage.status.getByRole("alert")).toContainText("does not answer");
  await rowtrace.start();
  await context.setOffline(false);
  await expect(runPage.status).toContainText("Interrupted");
});
