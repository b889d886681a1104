import type { Page } from "@playwright/test";
import { newShareSchema, type NewShare } from "@/lib/model/share";
import { confirm } from "./pages/incident-page";
import { ShareDialog } from "./pages/share-dialog";
import { signIn } from "./support/accounts";
import { MARKUP } from "./support/incident";
import { demoBundleOf, detailOf, expect, sourceOf, test } from "./support/room-test";
import { Rowtrace } from "./support/rowtrace";
import { CONFIG } from "./support/signed-in-test";

const USER_AGENTS = ["Slackbot-LinkExpanding 1.0", "Mozilla/5.0 (X11; Linux x86_64) Chrome/140.0", "an-unknown-chat/1"];

const asShare = (answer: unknown): NewShare => newShareSchema.parse(answer);

/** As a crawler reads them: from the head alone, with no script run. */
function tagsInHead(page: Page, html: string): Promise<Record<string, string>> {
  return page.evaluate(
    (head) => {
      const tags = [...new DOMParser().parseFromString(head, "text/html").querySelectorAll("meta")];
      return Object.fromEntries(tags.map((tag) => [tag.getAttribute("property") ?? tag.name, tag.content]));
    },
    html.slice(0, html.indexOf("</head>")),
  );
}

async function waysOut(page: Page, path: string): Promise<string[]> {
  const targets = await page.locator("a[href]").evaluateAll((all) => all.map((a) => (a as HTMLAnchorElement).pathname));
  return targets.filter((target) => target !== path && !target.startsWith(`${path}/`));
}

test("a link unfurls with the verdict, whoever asks", async ({ page, oncall }) => {
  const run = await oncall.recordedRun("orders");
  const { id, briefing } = await oncall.openIncident(run, { title: MARKUP });
  expect(briefing.headline).toContain("3 of 4,011 records");
  const links = [
    await oncall.post(`incidents/${id}/shares`, { audience: "manager" }),
    await oncall.post(`runs/${run.id}/shares`, { audience: "engineer" }),
  ].map(asShare);
  for (const { path } of links) {
    for (const agent of USER_AGENTS) {
      const response = await page.request.get(path, { headers: { "user-agent": agent } });
      const tags = await tagsInHead(page, await response.text());
      expect(tags, agent).toMatchObject({ "og:title": briefing.headline, "twitter:title": briefing.headline });
      expect(tags["og:description"]).toContain(briefing.headline);
      expect(tags["twitter:description"]).toMatch(/As of \d+ \w+ \d\d:\d\d UTC\.$/);
      expect(tags.robots).toContain("noindex");
      expect(JSON.stringify(tags)).not.toContain(path);
    }
  }
});

test("a manager's link gives the briefing and no more, even to an investigator", async ({
  page,
  oncall,
  incidentPage,
}) => {
  const run = await oncall.recordedRun("orders");
  const { id, briefing } = await oncall.openIncident(run);
  await oncall.post(`incidents/${id}/notes`, { text: "Between engineers" });
  await signIn(page, "investigator");
  for (const subject of [`incidents/${id}`, `runs/${run.id}`]) {
    const { path } = asShare(await oncall.post(`${subject}/shares`, { audience: "manager", label: "A private label" }));
    const source = await sourceOf(page, `${path}?view=plan`);
    const hidden = [...detailOf(run), "Between engineers", "A private label"];
    expect(hidden.filter((text) => source.includes(text))).toEqual([]);
    await expect(incidentPage.title).toHaveText(briefing.headline);
    await expect(incidentPage.briefing).toContainText("As of");
    expect(await waysOut(page, path)).toEqual([]);
  }
});

test("an engineer's link reads and downloads everything, and never leads out", async ({
  page,
  oncall,
  incidentPage,
  runPage,
}) => {
  const run = await oncall.recordedRun("orders");
  const { id } = await oncall.openIncident(run, { title: "Shared with the vendor" });
  await oncall.post(`incidents/${id}/notes`, { text: "Between engineers" });
  const { path } = asShare(await oncall.post(`incidents/${id}/shares`, { audience: "engineer" }));

  await page.goto(path);
  await expect(incidentPage.entry("Between engineers")).toBeVisible();
  await expect(incidentPage.standing).toContainText("As of");
  await expect(page.getByRole("main").getByRole("button")).toHaveText(["Export"]);
  await page.getByRole("button", { name: "Export" }).click();
  expect(await waysOut(page, path)).toEqual([]);
  expect((await runPage.download("Post-mortem")).content).toContain("Shared with the vendor");

  await page.getByRole("link", { name: "See the run" }).click();
  await runPage.untilFinished();
  await expect(page).toHaveURL(`${path}/runs/${run.id}`);
  await expect(page.getByRole("button", { name: /^(Share|Run again|Open incident)$/ })).toHaveCount(0);
  expect(await waysOut(page, path)).toEqual([]);
  await runPage.openView("Recovery plan");
  expect((await runPage.download("Download ids as CSV")).content).toContain(run.plan?.records[0]?.id ?? "no id");
  expect(await waysOut(page, path)).toEqual([]);

  await page.getByRole("link", { name: "Shared with the vendor" }).click();
  await page.getByRole("link", { name: "Manager view" }).click();
  await expect(incidentPage.briefing).toBeVisible();
  await page.getByRole("link", { name: "Back to the full incident" }).click();
  await expect(page).toHaveURL(path);

  const other = await oncall.cancelledRun();
  expect((await page.request.get(`${path}/runs/${other.id}`)).status()).toBe(404);
});

test("a link is shown once, listed, and revoked", async ({ page, oncall, runPage, shareDialog }) => {
  await signIn(page, "investigator");
  await runPage.open((await oncall.recordedRun("refunds")).id);
  const first = await shareDialog.create("Manager", `First ${MARKUP}`);
  const second = await shareDialog.create("Engineer", "Second");
  const statuses = (): Promise<number[]> =>
    Promise.all([first, second].map(async (url) => (await page.request.get(url)).status()));
  expect(await statuses()).toEqual([200, 200]);

  await shareDialog.open();
  await expect(shareDialog.links).toContainText(["Engineer link: Second", `Manager link: First ${MARKUP}`]);
  expect(await page.content()).not.toContain(new URL(second).pathname);
  await confirm(shareDialog.links.first(), "Revoke");
  await expect(shareDialog.links).toHaveText([/^Revoked/, /^Active/]);
  expect(await statuses()).toEqual([200, 404]);

  await page.goto("/shares");
  const row = page.getByRole("listitem").filter({ hasText: `First ${MARKUP}` });
  await expect(row.getByRole("link")).toContainText("refunds");
  await confirm(row, "Revoke");
  await expect(row).toContainText("Revoked");
  expect(await statuses()).toEqual([404, 404]);
});

test("the dialog says where a link will work, and builds it on the public address", async ({ context }) => {
  const server = new Rowtrace(null);
  try {
    const { run, file } = demoBundleOf("refunds", server.folder);
    await server.command("import", file);
    await server.start();
    const page = await context.newPage();
    const share = new ShareDialog(page);
    await page.goto(`${server.url}/runs/${run.id}`);
    await share.open();
    await expect(share.dialog).toContainText("No sign-in is configured, so a link works only where");

    const publicUrl = `http://localhost:${new URL(server.url).port}`;
    expect(publicUrl).not.toBe(server.url);
    await server.stop();
    server.configure({ ...CONFIG, server: { publicUrl } });
    await server.start();
    await signIn(page, "investigator", server.url);
    await page.reload();
    expect(new URL(await share.create("Manager")).origin).toBe(publicUrl);
    await share.open();
    await expect(share.links).toHaveCount(1);
    await expect(share.dialog).not.toContainText("works only where");
  } finally {
    await server.remove();
  }
});

test("a revoked, an expired and a wrong link show one page, with nothing of the subject", async ({
  page,
  oncall,
  incidentPage,
  allowedErrors,
}) => {
  allowedErrors.push(/status of 404/);
  const run = await oncall.recordedRun("payments");
  const { id, title, briefing } = await oncall.openIncident(run, { title: "No longer shared" });
  const revoked = asShare(await oncall.post(`incidents/${id}/shares`, { audience: "engineer" }));
  const expired = asShare(await oncall.post(`incidents/${id}/shares`, { audience: "engineer", expiresIn: "1ms" }));

  await page.clock.install();
  await page.goto(revoked.path);
  await expect(page.getByRole("button", { name: "Export" })).toBeEnabled();
  await expect(await oncall.request.delete(`/api/v1/shares/${revoked.id}`)).toBeOK();
  await page.clock.fastForward("00:10");
  await expect(incidentPage.title, "a tab that was left open").toHaveText("This link shows nothing");

  const shown = new Set<string>();
  for (const path of [revoked.path, expired.path, revoked.path.slice(0, -1), `${revoked.path}/runs/${run.id}`]) {
    const response = await page.goto(path);
    expect(response?.status()).toBe(404);
    const source = (await response?.text()) ?? "";
    const ofSubject = [id, title, briefing.headline, "payments", "og:title", ...detailOf(run)];
    expect(ofSubject.filter((text) => source.includes(text))).toEqual([]);
    await expect(incidentPage.title).toHaveText("This link shows nothing");
    shown.add(await page.locator("body").innerText());
  }
  expect(shown.size).toBe(1);
});

for (const audience of ["manager", "engineer"]) {
  test(`an open tab on a run's link for the ${audience} empties once it is revoked`, async ({
    page,
    oncall,
    allowedErrors,
  }) => {
    allowedErrors.push(/status of 404/);
    const run = await oncall.recordedRun("payments");
    const link = asShare(await oncall.post(`runs/${run.id}/shares`, { audience }));
    await page.clock.install();
    await page.goto(link.path);
    await expect(await oncall.request.delete(`/api/v1/shares/${link.id}`)).toBeOK();
    await expect(async () => {
      await page.clock.fastForward("00:10");
      await expect(page.getByRole("heading", { level: 1 })).toHaveText("This link shows nothing", { timeout: 2000 });
    }).toPass();
  });
}
