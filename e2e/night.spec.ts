import fs from "node:fs";
import path from "node:path";
import { devices, type Page } from "@playwright/test";
import { parse } from "yaml";
import { IncidentPage } from "./pages/incident-page";
import { RUN_TIMEOUT_MS } from "./pages/run-page";
import { ShareDialog } from "./pages/share-dialog";
import { ACCOUNTS, SIGN_IN, submitSignIn } from "./support/accounts";
import { PIPELINE } from "./support/incident";
import { changeConnector, mendSavedRecords, untilConsumed } from "./support/repair";
import { Rowtrace } from "./support/rowtrace";
import { test as base, expect } from "./support/test";

const IMPACT = { records: "orders", destination: "the warehouse", affects: ["The morning revenue report"] };
const MISSING = "3 of 11 orders (27%) are missing from the warehouse.";
const BACK = "The missing orders are back in the warehouse: 3 of 3 recovered.";

// A server of its own also means a worker of its own, so the repair changes no other test's incident.
const test = base.extend<{ phone: Page }>({
  rowtrace: [
    async ({ incident }, use) => {
      const config = parse(fs.readFileSync(incident.cases[0].configFile, "utf8")) as {
        pipelines: Record<string, object>;
      };
      const pipelines = { [PIPELINE]: { ...config.pipelines[PIPELINE], impact: IMPACT } };
      const rowtrace = new Rowtrace({ ...config, pipelines, signIn: SIGN_IN });
      try {
        await rowtrace.start();
        await use(rowtrace);
      } finally {
        await rowtrace.remove();
      }
    },
    { scope: "worker", timeout: 180_000 },
  ],

  phone: async ({ browser }, use) => {
    const context = await browser.newContext(devices["Pixel 7"]);
    await use(await context.newPage());
    await context.close();
  },
});

test.use({ scenario: "silent-drop" });

test("an engineer's night, and a manager who follows it on a phone", async ({
  page,
  phone,
  rowtrace,
  incident,
  pipelinesPage,
  pipelinePage,
  runPage,
}) => {
  test.slow();
  const room = new IncidentPage(page);
  const share = new ShareDialog(page);
  const manager = new IncidentPage(phone);
  const engineersNote = `The order ${incident.lost.ids[1] ?? ""} has words for a quantity.`;

  const expectOneScreen = async (): Promise<void> => {
    await expect(manager.briefing).toBeInViewport({ ratio: 1 });
    expect(await phone.evaluate(() => document.documentElement.scrollWidth - window.innerWidth)).toBe(0);
  };

  await test.step("sign in and run", async () => {
    await pipelinesPage.open();
    await expect(page).toHaveURL(/\/sign-in/);
    await submitSignIn(page, ACCOUNTS.investigator);
    await pipelinesPage.investigate(PIPELINE);
    await pipelinePage.enterWindow(incident.window);
    await pipelinePage.start();
    await runPage.untilFinished();
    await expect(runPage.accounting).toContainText("3 lost");
  });

  const [runLink, incidentLink] = await test.step("open an incident, note and share", async () => {
    const toRun = await share.create("Manager");
    await room.openNew("Orders missing from the warehouse");
    await expect(room.standing).toContainText(MISSING);
    await room.edit({ Owner: "Data platform", "Next update": "30m" });
    await room.addNote(engineersNote);
    await room.addNote("We are sending the three orders again.", "Everyone");
    return [toRun, await share.create("Manager", "Finance")] as const;
  });
  const roomUrl = page.url();

  await test.step("the manager reads of the loss", async () => {
    const source = await (await phone.goto(incidentLink))?.text();
    await expect(manager.title).toHaveText(MISSING);
    for (const fact of ["As of", "The morning revenue report", "Data platform", "sending the three orders again"]) {
      await expect(manager.briefing).toContainText(fact);
    }
    await expectOneScreen();
    for (const detail of [...incident.lost.ids, "2 boxes", "SELECT"]) expect(source).not.toContain(detail);
  });

  await test.step("repair with the plan's commands, and stop the connector from dropping batches", async () => {
    await page.getByRole("link", { name: "See the run" }).click();
    await runPage.openView("Recovery plan");
    const commandOf = (title: RegExp): Promise<string> =>
      runPage.copyFrom(runPage.steps.filter({ has: page.getByRole("heading", { name: title }) }));
    await rowtrace.shell(await commandOf(/^Save/));
    mendSavedRecords(rowtrace.folder);
    await rowtrace.shell(await commandOf(/^Send them/));
    await untilConsumed(incident);
    await changeConnector(incident, { "errors.tolerance": "none" });
  });

  await test.step("run again, and see before and after", async () => {
    await page.getByRole("link", { name: "Orders missing from the warehouse" }).click();
    await room.runAgain.click();
    await expect(room.standing).toContainText(BACK, { timeout: RUN_TIMEOUT_MS });
    await expect(page).toHaveURL(roomUrl);
    const counts = { Recovered: 3, "Still missing": 0, Undecided: 0, "Newly missing": 0, "New duplicates": 0 };
    expect(await room.counts()).toEqual(counts);
    const { partition, firstOffset, lastOffset } = incident.lost;
    await expect(room.comparison.getByRole("cell")).toHaveText(
      ["recovered", partition, firstOffset, lastOffset, "lost", "present"].map(String),
    );
    await expect(room.comparison.getByRole("listitem")).toHaveText(["errors.tolerance was all and is now none"]);
    await expect(room.comparison).toContainText("cannot be compared");
    await room.edit({ Status: "Resolved" });
    await expect(room.timeline.getByRole("heading")).toHaveText([
      "First loss",
      "Detection",
      "Opened",
      "Change",
      "Note",
      "Note",
      "Run",
      "Repair",
      "Change",
    ]);

    await room.comparison.getByRole("link", { name: "After" }).click();
    await runPage.untilFinished();
    expect(await room.counts()).toEqual(counts);
    await page.goBack();
  });

  await test.step("the manager's open page shows the repair, and the link to the first run stays as it was", async () => {
    await expect(manager.title).toHaveText(BACK);
    await expectOneScreen();
    await phone.goto(runLink);
    await expect(manager.title).toHaveText(MISSING);
  });

  await test.step("export", async () => {
    await page.getByRole("button", { name: "Export" }).click();
    const { content } = await runPage.download("Post-mortem");
    for (const fact of ["Orders missing from the warehouse", engineersNote, "errors.tolerance"]) {
      expect(content).toContain(fact);
    }
    await page.getByRole("button", { name: "Export" }).click();
    const bundle = path.join(rowtrace.folder, "bundle.json");
    fs.writeFileSync(bundle, (await runPage.download("Bundle")).content);
    const elsewhere = new Rowtrace(null);
    try {
      expect(await elsewhere.command("import", bundle)).toMatchObject({ exitCode: 0 });
    } finally {
      await elsewhere.remove();
    }
  });

  for (const link of [runLink, incidentLink]) expect(rowtrace.output).not.toContain(new URL(link).pathname);
});
