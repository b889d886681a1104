import fs from "node:fs";
import path from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import type { Locator, Page } from "@playwright/test";
import { ACCOUNTS, signIn } from "./support/accounts";
import { SOURCED_PIPELINE } from "./support/config";
import type { Rowtrace } from "./support/rowtrace";
import { expect, test } from "./support/test";
import { prepareTour, siteLike, type Stop, type Tour } from "./support/tour";

const LOOKS = [
  { name: "wide and light", colorScheme: "light", size: { width: 1440, height: 900 } },
  { name: "phone and dark", colorScheme: "dark", size: { width: 360, height: 740 } },
] as const;
const MOST_TAB_STOPS = 80;

let site: Rowtrace;
let tour: Tour;

test.beforeAll(async ({ rowtrace, finishedRun }) => {
  site = siteLike(rowtrace);
  await site.start();
  tour = await prepareTour(site, finishedRun);
});
test.afterAll(() => site.remove());
test.beforeEach(({ allowedErrors }) => {
  allowedErrors.push(new RegExp(`left the server: ${site.url}/`), /status of 40[134]/);
});

async function open(page: Page, { address, status = 200, press }: Stop): Promise<void> {
  expect((await page.goto(site.url + address))?.status(), address).toBe(status);
  await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
  // Buttons are disabled until the scripts have taken over, and the chart has a placeholder.
  await expect(page.locator("button[aria-haspopup]:disabled, [class*=animate-pulse]")).toHaveCount(0);
  if (!press) return;
  await page.getByRole("button", { name: press.button }).click();
  await expect(page.getByRole("main")).toContainText(press.shows);
}

async function audit(page: Page, what: string, part?: string): Promise<void> {
  for (const { name, colorScheme, size } of LOOKS) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    const overflow = (): Promise<number> => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    await expect.soft.poll(overflow, `${what}, ${name}, scrolls sideways`).toBeLessThanOrEqual(0);
    // The legacy mode saves opening a second page for each audit. It differs only for frames, and there are none.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
    const { violations } = await (part ? axe.include(part) : axe).analyze();
    const grave = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary ?? ""}`));
    expect.soft(grave, `${what}, ${name}`).toEqual([]);
  }
}

/** Opens each dialog that has not been seen yet, by keyboard, and checks where the focus goes. */
async function auditDialogs(page: Page, what: string, seen: Set<string>): Promise<void> {
  const dialog = page.getByRole("dialog");
  for (const opener of await page.locator('button[aria-haspopup="dialog"]').all()) {
    const name = (await opener.getAttribute("aria-label")) ?? (await opener.textContent()) ?? "";
    if (seen.has(name)) continue;
    seen.add(name);
    await opener.press("Enter");
    await expect(dialog.and(page.locator(":focus-within")), `${name} takes the focus`).toBeVisible();
    await expect(dialog.getByText("Loading")).toHaveCount(0);
    await audit(page, `${what}, ${name}`, '[role="dialog"]');
    await page.keyboard.press("Escape");
    await expect(opener, `${name} gives the focus back`).toBeFocused();
  }
}

for (const visitor of ["investigator", "viewer", "anonymous"] as const) {
  test(`every page and dialog for ${visitor} passes axe and fits a phone`, async ({ page }) => {
    test.slow();
    if (visitor !== "anonymous") await signIn(page, visitor, site.url);
    const seen = new Set<string>();
    for (const stop of tour[visitor]) {
      await test.step(stop.name, async () => {
        await open(page, stop);
        await audit(page, stop.name);
        await auditDialogs(page, stop.name, seen);
        if (visitor !== "investigator")
          await expect(page.getByRole("button", { name: /Cancel|Run again/ })).toBeHidden();
      });
    }
    expect(seen.size).toBeGreaterThan(0);
  });
}

test("the tour leaves no page out", () => {
  const files = fs.readdirSync(path.resolve(import.meta.dirname, "../app"), { recursive: true, encoding: "utf8" });
  const routes = files.filter((file) => path.basename(file) === "page.tsx").map((file) => path.join("/", file, ".."));
  const visited = Object.values(tour).flatMap((stops) => stops.map(({ address }) => address.replace(/\?.*/, "")));
  const isVisited = (route: string): boolean =>
    visited.some((address) => new RegExp(`^${route.replace(/\[\w+\]/g, "[^/]+")}$`).test(address));
  expect(routes).toContain("/runs/[id]");
  expect(routes.filter((route) => !isVisited(route))).toEqual([]);
});

/** Presses Tab until `target` has the focus. Every stop on the way must be in sight and show that it has it. */
async function tabTo(page: Page, target: Locator, key = "Tab"): Promise<void> {
  await expect(target).toBeEnabled();
  for (let presses = 0; presses < MOST_TAB_STOPS; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press(key);
    const focused = page.locator(":focus");
    // Past the last stop, the focus is with the browser for a moment.
    if ((await focused.count()) === 0) continue;
    await expect(focused).toBeInViewport();
    await expect(focused).not.toHaveCSS("outline-style", "none");
  }
  throw new Error(`The keyboard does not reach ${target.toString()}.`);
}

test("a night's work needs no mouse", async ({ page, pipelinesPage, pipelinePage, runPage, incident }) => {
  const { keyboard } = page;
  const press = async (target: Locator, key?: string): Promise<void> => {
    await tabTo(page, target, key);
    await keyboard.press("Enter");
  };
  const type = async (target: Locator, text: string): Promise<void> => {
    await tabTo(page, target);
    await keyboard.press("ControlOrMeta+A");
    await keyboard.insertText(text);
  };

  await test.step("sign in and start a run", async () => {
    await page.goto(site.url);
    await type(page.getByLabel("Name"), ACCOUNTS.investigator.name);
    await type(page.getByLabel("Password"), ACCOUNTS.investigator.password);
    await press(page.getByRole("button", { name: "Sign in", exact: true }));
    await press(page.getByRole("link", { name: "Skip to content" }));
    await keyboard.press("Tab");
    await expect(page.getByRole("main").locator(":focus")).toBeVisible();
    await press(pipelinesPage.link(SOURCED_PIPELINE));
    await tabTo(page, pipelinePage.form.getByRole("radio", { checked: true }).first());
    while (!(await pipelinePage.field("From").isVisible())) await keyboard.press("ArrowRight");
    await type(pipelinePage.field("From"), incident.window.from);
    await type(pipelinePage.field("To"), incident.window.to);
    await press(pipelinePage.startButton);
    await runPage.untilFinished();
  });

  await test.step("read and sort the evidence", async () => {
    await press(runPage.stage("Kafka").getByRole("link"));
    await expect(runPage.selectedStage).toContainText("Kafka");
    const header = runPage.evidence.getByRole("columnheader").first();
    await press(header.getByRole("button"));
    await expect(header).toHaveAttribute("aria-sort", "ascending");
    await press(runPage.views.getByRole("link", { name: "Traced ids" }), "Shift+Tab");
    await type(page.getByRole("searchbox", { name: "Find an id" }), incident.lost.ids[0] ?? "no id");
    await keyboard.press("Enter");
    await expect(runPage.journeys.column(1)).toHaveText(incident.lost.ids.slice(0, 1));
    await expect(page.getByRole("searchbox", { name: "Find an id" })).toBeFocused();
  });

  await test.step("share it, and sign out", async () => {
    const dialog = page.getByRole("dialog");
    await press(page.getByRole("button", { name: "Share" }), "Shift+Tab");
    await press(dialog.getByRole("button", { name: /link/ }).first());
    await expect(dialog.getByRole("list", { name: "Links" }).getByRole("listitem")).toHaveCount(1);
    await keyboard.press("Escape");
    await press(page.getByRole("button", { name: "Account" }), "Shift+Tab");
    await press(dialog.getByRole("button", { name: "Sign out" }));
    await expect(page.getByRole("heading", { name: /signed out/i })).toBeVisible();
  });
});

test("a session that has ended leads to sign-in, and loses nothing that was typed", async ({
  page,
  context,
  pipelinePage,
  incident,
}) => {
  await signIn(page, "investigator", site.url);
  await page.goto(`${site.url}/pipelines/${SOURCED_PIPELINE}`);
  await pipelinePage.enterWindow(incident.window);
  await context.clearCookies();
  await pipelinePage.startButton.click();
  const alert = pipelinePage.form.getByRole("alert");
  await expect(alert).toContainText("Your session has ended");
  const [tab] = await Promise.all([context.waitForEvent("page"), alert.getByRole("link").click()]);
  await expect(tab.getByRole("heading", { name: "Sign in" })).toBeVisible();
  await expect(pipelinePage.field("From")).toHaveValue(incident.window.from);

  await page.getByRole("link", { name: "Incidents" }).click();
  await expect(page).toHaveURL(/\/sign-in\?next=%2Fincidents/);
});
