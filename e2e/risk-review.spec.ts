import { riskReviewSchema } from "@/lib/model/risk";
import { BLIND_PIPELINE, STUCK_PIPELINE } from "./support/config";
import { PIPELINE } from "./support/incident";
import { expect, test } from "./support/test";

const DEDUPLICATION = "A repeated batch is deduplicated";

test("a review names each risk with its fix and its evidence", async ({ pipelinePage, rowtrace }) => {
  await pipelinePage.open(PIPELINE);
  await pipelinePage.review.getByRole("button", { name: "Review risks" }).click();
  const risk = pipelinePage.risks.filter({ hasText: "risk.no-dead-letter-topic" });
  await expect(risk).toContainText(/^High risk.*Fix\..*errors\.deadletterqueue\.topic\.name/);
  await expect(pipelinePage.review.getByRole("status")).toContainText(/\d+ risks? found/);
  await risk.locator("summary").first().click();
  await expect(risk.getByRole("group", { name: "Raw rows" })).toContainText("errors.tolerance");

  const { exitCode, stdout } = await rowtrace.command("review", "--pipeline", PIPELINE, "--json");
  const clear = riskReviewSchema.parse(JSON.parse(stdout)).checks.filter(({ status }) => status === "clear");
  await expect(pipelinePage.clearChecks).toHaveText(clear.map(({ title }) => title.replaceAll("`", "")));
  expect(exitCode).toBe(1);
  expect((await rowtrace.command("review", "--pipeline", "nonsense")).exitCode).toBe(2);
});

test("a check that could not be made is unknown, and not among the clear ones", async ({ pipelinePage }) => {
  await pipelinePage.open(BLIND_PIPELINE);
  await pipelinePage.review.getByRole("button", { name: "Review risks" }).click();
  await expect(pipelinePage.risks.filter({ hasText: DEDUPLICATION })).toContainText(/^Unknown.*To check it\./);
  await expect(pipelinePage.review.getByRole("status")).toContainText("could not be made");
  await expect(pipelinePage.clearChecks.filter({ hasText: DEDUPLICATION })).toHaveCount(0);
});

test("a review shows that it is under way", async ({ pipelinePage }) => {
  await pipelinePage.open(STUCK_PIPELINE);
  const button = pipelinePage.review.getByRole("button");
  await button.click();
  await expect(pipelinePage.review.getByRole("status")).toContainText("Reading how the pipeline is set up");
  await expect(button).toBeDisabled();
});

test("a review that fails takes the earlier answer away", async ({ page, pipelinePage, allowedErrors }) => {
  allowedErrors.push(/ERR_FAILED/);
  await pipelinePage.open(PIPELINE);
  await pipelinePage.review.getByRole("button", { name: "Review risks" }).click();
  await expect(pipelinePage.clearChecks.first()).toBeVisible();

  await page.route("**/review", (route) => route.abort(), { times: 1 });
  await pipelinePage.review.getByRole("button", { name: "Review again" }).click();
  await expect(pipelinePage.review.getByRole("alert")).toContainText("does not answer");
  await expect(pipelinePage.clearChecks).toHaveCount(0);
  await pipelinePage.review.getByRole("button", { name: "Try again" }).click();
  await expect(pipelinePage.clearChecks.first()).toBeVisible();
});
