import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import type { APIRequestContext, Page } from "@playwright/test";
import { parse as parseCsv } from "csv-parse/sync";
import { marked } from "marked";
import { parse } from "yaml";
import { BUNDLE_LIMITS, MIB } from "@/lib/model/bundle-limits";
import type { Incident } from "@/lib/model/incident";
import type { Run } from "@/lib/model/run";
import type { NewShare } from "@/lib/model/share";
import { MARKUP, PIPELINE } from "./support/incident";
import { Rowtrace } from "./support/rowtrace";
import { test as base, expect } from "./support/test";

interface Home {
  home: Rowtrace;
  run: Run;
}

interface SavedFile {
  name: string;
  buffer: Buffer;
}

const IMPACT = { records: "orders", destination: "the warehouse", affects: ["Daily settlement report"] };
const HEADLINE = "3 of 11 orders (27%) are missing from the warehouse.";

/** `home` watches the lab. `away` has no config, and starts empty. */
const test = base.extend<{ away: Rowtrace }, { installed: Home }>({
  installed: [
    async ({ incident: { cases, window } }, use) => {
      const config = parse(fs.readFileSync(cases[0].configFile, "utf8")) as { pipelines: Record<string, object> };
      const home = new Rowtrace({
        ...config,
        pipelines: { [PIPELINE]: { ...config.pipelines[PIPELINE], impact: IMPACT } },
      });
      try {
        const scope = ["--pipeline", PIPELINE, "--from", window.from, "--to", window.to];
        const run = JSON.parse((await home.command("investigate", ...scope, "--json")).stdout) as Run;
        await home.start();
        await use({ home, run });
      } finally {
        await home.remove();
      }
    },
    { scope: "worker", timeout: 180_000 },
  ],
  baseURL: ({ installed }, use) => use(installed.home.url),
  away: async ({ page }, use) => {
    const away = new Rowtrace(null);
    await use(away);
    await page.goto("about:blank");
    await away.remove();
  },
});

test.beforeEach(({ installed, allowedErrors }) => {
  allowedErrors.push(new RegExp(`left the server: ${installed.home.url}/`));
});

async function post<T>(request: APIRequestContext, url: string, data: object): Promise<T> {
  const response = await request.post(url, { data });
  await expect(response).toBeOK();
  return (await response.json()) as T;
}

async function saved(page: Page, act: () => Promise<void>): Promise<SavedFile> {
  const [download] = await Promise.all([page.waitForEvent("download"), act()]);
  return { name: download.suggestedFilename(), buffer: fs.readFileSync(await download.path()) };
}

async function exported(page: Page, what: RegExp): Promise<SavedFile> {
  await page.getByRole("button", { name: "Export" }).click();
  return saved(page, () => page.getByRole("link", { name: what }).click());
}

async function importOn(page: Page, file: SavedFile): Promise<void> {
  const button = page.getByRole("button", { name: "Import" });
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button.click()]);
  await chooser.setFiles({ ...file, mimeType: "application/json" });
}

test("an incident is written up, and shows whole in another installation", async ({
  page,
  request,
  installed: { run },
  away,
  allowedErrors,
}) => {
  const { id } = await post<Incident>(request, "/api/v1/incidents", { runs: [run.id], title: MARKUP });
  await post(request, `/api/v1/incidents/${id}/notes`, { text: "Asked the producer's team." });
  await page.goto(`/incidents/${id}`);

  const postMortem = await exported(page, /^Post-mortem/);
  expect(postMortem.name).toBe(`rowtrace-incident-${id}-postmortem.md`);
  const html = marked.parse(postMortem.buffer.toString(), { async: false });
  expect(html).toContain(HEADLINE);
  expect(html).toContain("Post-mortem: &lt;img src=x");
  expect(html).toMatch(/<code class="language-sql">[^<]*query_log/);
  expect(html).not.toMatch(/<(img|script|a)\b/);
  const bundle = await exported(page, /^Bundle/);

  await away.start();
  allowedErrors.push(new RegExp(`left the server: ${away.url}/`), /status of 400/);
  await page.goto(`${away.url}/incidents`);
  await importOn(page, postMortem);
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("This is not a Rowtrace bundle");
  await page.keyboard.press("Escape");
  await importOn(page, bundle);
  await expect(page).toHaveURL(`${away.url}/incidents/${id}`);
  await expect(page.getByRole("complementary", { name: "Message" })).toContainText("1 new run and 1 new note");
  for (const said of [MARKUP, HEADLINE, "Imported", "Asked the producer's team."]) {
    await expect(page.getByRole("main")).toContainText(said);
  }
  expect(await (await request.get(`${away.url}/api/v1/runs/${run.id}`)).json()).toMatchObject(run);
  await page.goto(`${away.url}/incidents/${id}?view=manager`);
  await expect(page.getByRole("article")).toContainText(/Recorded elsewhere.*Daily settlement report/);

  await post(request, `/api/v1/incidents/${id}/notes`, { text: "They will resend." });
  const newer = gzipSync(await (await request.get(`/api/v1/incidents/${id}/files/bundle.json`)).body());
  const send = () => request.post(`${away.url}/api/v1/bundles`, { data: newer });
  const [first, second] = [await send(), await send()];
  expect([first.status(), second.status()]).toEqual([201, 200]);
  expect(await first.json()).toEqual({
    subject: { kind: "incident", id },
    changed: true,
    runsAdded: 0,
    notesAdded: 1,
  });
});

test("an engineer's link exports by keyboard, and gives an evidence table as CSV", async ({
  page,
  request,
  installed: { run },
}) => {
  const link = await post<NewShare>(request, `/api/v1/runs/${run.id}/shares`, { audience: "engineer" });
  const evidence = run.evidence.find(({ title }) => title === "Connector config");
  await page.goto(`${link.path}?stage=connector&evidence=${evidence?.id}`);
  const csv = await saved(page, () => page.getByRole("link", { name: "Download these rows as CSV" }).click());
  expect(csv.buffer.subarray(0, 3).toString("hex")).toBe("efbbbf");
  expect(parseCsv(csv.buffer, { bom: true })).toEqual(
    expect.arrayContaining([evidence?.columns, ["errors.tolerance", "all"]]),
  );

  await page.getByRole("button", { name: "Export" }).press("Enter");
  await expect(page.getByRole("link", { name: /^Post-mortem/ })).toBeFocused();
  expect((await saved(page, () => page.keyboard.press("Enter"))).buffer.toString()).toContain(HEADLINE);
  const log = await (await request.get("/api/v1/audit?action=export&limit=1")).text();
  expect(log).toContain(`"actor":{"kind":"link","name":"${link.id}"}`);
});

test("an upload past a limit is refused with the way round it", async ({ request }) => {
  const refusalOf = async (options: Parameters<APIRequestContext["post"]>[1]): Promise<string> => {
    const response = await request.post("/api/v1/bundles", options);
    return `${response.status()} ${await response.text()}`;
  };
  const blank = (mib: number): Buffer => Buffer.alloc(mib * MIB + 1, " ");
  expect(await refusalOf({ data: blank(BUNDLE_LIMITS.uploadMib + 4) })).toMatch(/^413 .*over 32 MiB. Gzip it/);
  expect(await refusalOf({ data: gzipSync(blank(BUNDLE_LIMITS.unpackedUploadMib)) })).toMatch(/^400 .*over 128 MiB/);
  expect(await refusalOf({ multipart: { file: "{}" } })).toMatch(/^415 .*--data-binary/);
});

test("the command line exports each form, and imports it elsewhere", async ({ installed: { home, run }, away }) => {
  const file = (name: string): string => path.join(away.folder, name);
  expect((await home.command("export", run.id, file("review.md"))).exitCode).toBe(0);
  expect(fs.readFileSync(file("review.md"), "utf8")).toContain(HEADLINE);
  const [evidence] = run.evidence;
  const table = await home.command("export", run.id, "--evidence", evidence?.id ?? "");
  expect(parseCsv(table.stdout)[0]).toEqual(evidence?.columns);

  const { stdout: bundle } = await home.command("export", run.id);
  expect(await away.pipe(bundle, "import", "-")).toMatchObject({ exitCode: 0, stdout: "Imported 1 recorded run.\n" });
  await home.command("export", run.id, file("bundle.json.gz"));
  await home.command("export", run.id, file("recording"), "--format", "recording");
  expect(fs.readFileSync(file("bundle.json.gz")).subarray(0, 2).toString("hex")).toBe("1f8b");
  expect(await away.command("import", file("bundle.json.gz"), file("recording"))).toEqual({
    exitCode: 0,
    stdout: "Imported 0 recorded runs.\n",
  });
  expect(await home.command("import", file("bundle.json.gz"))).toMatchObject({ exitCode: 0 });

  const newer = await away.pipe(bundle.replace('"formatVersion":1', '"formatVersion":2'), "import", "-");
  expect([newer.exitCode, newer.stderr]).toEqual([2, expect.stringContaining("Upgrade Rowtrace")]);
});
