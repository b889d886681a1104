import { PIPELINE } from "./support/incident";
import { expect, test } from "./support/test";

test("doctor reads nothing until it is asked, and then shows each check and how far back it sees", async ({
  page,
  pipelinePage,
}) => {
  const posts: string[] = [];
  page.on("request", (request) => {
    if (request.method() === "POST") posts.push(request.url());
  });
  await pipelinePage.open(PIPELINE);
  await page.getByRole("link", { name: "Doctor" }).click();
  const button = page.getByRole("button", { name: "Run the checks" });
  await expect(button).toBeEnabled();
  expect(posts).toEqual([]);

  await button.click();
  await expect(page.getByRole("region", { name: "Checks" }).getByRole("status")).toContainText("No problem", {
    timeout: 60_000,
  });
  const checks = page.getByRole("region", { name: `Pipeline ${PIPELINE}` });
  await expect(checks.getByRole("listitem").filter({ hasText: "Offset ledger" })).toContainText("OK");
  await expect(checks).toContainText("Records are kept for 3 days");
  // The incident's three records are among those sampled.
  await expect(page.getByRole("list", { name: "Problems and warnings" })).toContainText("has no row for 3 of");
});
