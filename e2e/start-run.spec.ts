import { IDLE_PIPELINE, SOURCED_PIPELINE, UNSENT_IDS } from "./support/config";
import { PIPELINE } from "./support/incident";
import { expect, test } from "./support/test";

test("a mistake shows at its field, and what was typed stays", async ({ pipelinePage, allowedErrors }) => {
  allowedErrors.push(/status of 400/);
  await pipelinePage.open(IDLE_PIPELINE);
  await expect(pipelinePage.field("Time zone")).toHaveValue("Asia/Shanghai");

  async function expectMistake(label: string, message: RegExp): Promise<void> {
    await pipelinePage.startButton.click();
    await expect(pipelinePage.field(label)).toHaveAttribute("aria-invalid", "true");
    await expect(pipelinePage.field(label)).toHaveAccessibleDescription(message);
    await expect(pipelinePage.field(label)).toBeFocused();
  }

  await pipelinePage.enterWindow({ from: "last night", to: "" });
  await expectMistake("To", /Enter the end/);
  await pipelinePage.field("To").fill("2025-01-01 02:00");
  await expectMistake("From", /last night/);
  await pipelinePage.field("From").fill("2025-01-01 01:00");
  await pipelinePage.field("Time zone").fill("Mars/Olympus");
  await expectMistake("Time zone", /Mars\/Olympus/);
  await pipelinePage.field("Time zone").fill("UTC");
  await pipelinePage.choose("Count");
  await pipelinePage.field("Records produced in the window").fill("plenty");
  await expectMistake("Records produced in the window", /plenty/);
  await pipelinePage.uploadIds("mangled.csv", "id\n1.79E+18\n");
  await expectMistake("File of ids", /1\.79E\+18/);

  await pipelinePage.choose("Count");
  await expect(pipelinePage.field("Records produced in the window")).toHaveValue("plenty");
  await expect(pipelinePage.field("From")).toHaveValue("2025-01-01 01:00");
  await expect(pipelinePage.pastRuns).toContainText("No runs yet");
});

test("an ambiguous time is refused with the reason", async ({ pipelinePage, allowedErrors }) => {
  allowedErrors.push(/status of 400/);
  await pipelinePage.open(IDLE_PIPELINE);
  await pipelinePage.enterWindow({ from: "01/02/2025", to: "2025-11-02 03:00" });
  await pipelinePage.startButton.click();
  await expect(pipelinePage.field("From")).toHaveAccessibleDescription(/01\/02\/2025.*ambiguous/);

  // New York's clocks went back that night.
  await pipelinePage.field("Time zone").fill("America/New_York");
  await pipelinePage.field("From").fill("2025-11-02 01:30");
  await pipelinePage.startButton.click();
  await expect(pipelinePage.field("From")).toHaveAccessibleDescription(/2025-11-02 01:30.*twice/);
  await expect(pipelinePage.pastRuns).toContainText("No runs yet");
});

test("a pasted id that a spreadsheet mangled is refused by its line", async ({ pipelinePage, allowedErrors }) => {
  allowedErrors.push(/status of 400/);
  await pipelinePage.open(IDLE_PIPELINE);
  await pipelinePage.choose("Paste ids");
  await pipelinePage.field("Ids").fill("id\n1790000000000000001\n1.79E+18\n");
  await pipelinePage.startButton.click();
  await expect(pipelinePage.field("Ids")).toHaveAccessibleDescription(/Line 3: "1\.79E\+18".*spreadsheet/);
  await expect(pipelinePage.pastRuns).toContainText("No runs yet");
});

test("a configured source is asked, unless the form gives a count", async ({
  page,
  pipelinePage,
  runPage,
  incident,
  upstream,
}) => {
  const before = upstream.asked.length;
  await pipelinePage.open(SOURCED_PIPELINE);
  await expect(page.getByRole("definition").first()).toHaveText("ids from an HTTP endpoint");
  await expect(pipelinePage.form.getByRole("radio", { name: "Source" })).toBeChecked();
  await expect(pipelinePage.form).toContainText("The run asks the configured source");
  await pipelinePage.enterWindow(incident.window);
  await pipelinePage.start();
  await runPage.untilFinished();
  await expect(runPage.accounting).toContainText("2 never produced");
  expect(upstream.asked.slice(before)).toEqual([incident.window]);
  await runPage.openView("Traced ids");
  const unsent = runPage.journeys.rows.filter({ hasText: "never produced" });
  await expect(unsent.locator("td:first-child")).toHaveText(UNSENT_IDS);

  await pipelinePage.open(SOURCED_PIPELINE);
  await pipelinePage.enterWindow(incident.window);
  await pipelinePage.choose("Count");
  await expect(pipelinePage.form).toContainText("does not ask the configured source");
  await pipelinePage.field("Records produced in the window").fill(String(incident.fates.length));
  await pipelinePage.start();
  await runPage.untilFinished();
  await expect(runPage.stage("Upstream")).toContainText("Clear");
  expect(upstream.asked).toHaveLength(before + 1);
});

test("uploaded ids show the ones that never reached Kafka", async ({ pipelinePage, runPage, incident }) => {
  const ids = [...incident.fates.map(({ record }) => record.id), "41", "42"];
  await pipelinePage.open(PIPELINE);
  await pipelinePage.enterWindow(incident.window);
  await pipelinePage.uploadIds("export.csv", `shop,order\r\n${ids.map((id) => `7,${id}\r\n`).join("")}`);
  await pipelinePage.field("Id column").fill("order");
  await pipelinePage.start();
  await runPage.untilFinished();
  await expect(runPage.accounting).toContainText("2 never produced");
  await expect(runPage.stage("Upstream")).toContainText("Failing");
});

test("pasted ids that all reached Kafka clear the upstream stage", async ({ pipelinePage, runPage, incident }) => {
  await pipelinePage.open(PIPELINE);
  await pipelinePage.enterWindow(incident.window);
  await pipelinePage.choose("Paste ids");
  await pipelinePage.field("Ids").fill(incident.fates.map(({ record }) => record.id).join("\n"));
  await pipelinePage.start();
  await runPage.untilFinished();
  await expect(runPage.stage("Upstream")).toContainText("Clear");
});

test("two clicks before the next render send one request", async ({ page, pipelinePage, allowedErrors }) => {
  allowedErrors.push(/status of 503/);
  let requests = 0;
  await page.route("**/api/v1/runs", (route) => {
    requests++;
    return route.fulfill({ status: 503, json: { error: { message: "Too many runs.", field: null } } });
  });
  await pipelinePage.open(IDLE_PIPELINE);
  await expect(pipelinePage.startButton).toBeEnabled();
  await pipelinePage.startButton.evaluate((button: HTMLElement) => {
    button.click();
    button.click();
  });
  await expect(page.getByText("Too many runs.")).toBeVisible();
  expect(requests).toBe(1);
});
