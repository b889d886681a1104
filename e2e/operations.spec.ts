import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { json, text } from "node:stream/consumers";
import { AxeBuilder } from "@axe-core/playwright";
import { expect, test } from "@playwright/test";
import { runFrom } from "@/lib/incidents/runs.fixture";
import { sampleSnapshot } from "@/lib/store/snapshot.fixture";
import { openStore } from "@/lib/store/store";
import { checkOf, seedWatch } from "@/lib/store/watches.fixture";
import { PipelinesPage } from "./pages/pipelines-page";
import { SIGN_IN, signIn } from "./support/accounts";
import { watchErrors } from "./support/page-errors";
import { Rowtrace } from "./support/rowtrace";
import { startSilentServer, type SilentServer } from "./support/silent-server";

// No lab is needed. `orders` and `stale` have a stored history, and `blind` is really watched, on servers that never answer.

const MINUTE_MS = 60_000;
const hook = { status: 503, taken: [] as { event: string }[] };
const receiver = http.createServer((request, response) => {
  void json(request).then((body) => {
    if (hook.status === 200) hook.taken.push(body as { event: string });
    response.writeHead(hook.status).end();
  });
});
let silent: SilentServer;
let rowtrace: Rowtrace;

test.describe.configure({ mode: "serial" });

async function seed(): Promise<void> {
  const store = await openStore(path.join(rowtrace.folder, "data"));
  const history = (endMs: number) =>
    Array.from({ length: 30 }, (_, index) => checkOf(runFrom("PPPP", 3), endMs - (29 - index) * 5 * MINUTE_MS));
  const end = Date.now() - MINUTE_MS;
  const loss = runFrom("PLLP", 3, { id: "lossrun" });
  await store.runs.begin({ ...loss, recorded: false }, null, undefined, true);
  await store.runs.finish(loss.id, sampleSnapshot({ ...loss, finishedAt: new Date().toISOString() }));
  await seedWatch(store, "orders", history(end).with(28, checkOf(loss, end - 5 * MINUTE_MS, { runId: loss.id })));
  await seedWatch(store, "stale", history(end - 120 * MINUTE_MS));
  await store.close();
}

test.beforeAll(async () => {
  silent = await startSilentServer();
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const pipeline = {
    kafka: { connection: "events", topic: "orders" },
    consumer: { group: "loader" },
    sink: { connection: "warehouse", database: "shop", table: "orders" },
    watch: true,
  };
  const blind = { ...pipeline, watch: { every: "1s", undecidedAfter: "1s" }, limits: { callTimeout: "100ms" } };
  rowtrace = new Rowtrace({
    connections: {
      events: { kind: "kafka", brokers: [new URL(silent.url).host] },
      warehouse: { kind: "clickhouse", url: silent.url },
      pager: {
        kind: "webhook",
        url: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/PLANTED?key=PLANTED`,
      },
    },
    pipelines: { orders: pipeline, stale: pipeline, blind },
    signIn: SIGN_IN,
  });
  await seed();
  await rowtrace.start();
});

test.afterAll(async () => {
  await rowtrace.remove();
  await silent.close();
  receiver.close();
});

/** As a kubelet or Prometheus asks: by the pod's address. */
async function probe(route: string, token?: string): Promise<[status: number | undefined, body: string]> {
  const headers = { host: "10.1.2.3:3000", ...(token && { authorization: `Bearer ${token}` }) };
  const [response] = (await once(http.get(rowtrace.url + route, { headers }), "response")) as [http.IncomingMessage];
  return [response.statusCode, await text(response)];
}

test("a viewer sees each pipeline's history, and no green that is stale", async ({ page }) => {
  const errors = await watchErrors(page);
  await expect.poll(() => rowtrace.output).toContain("delivery.failed");
  await signIn(page, "viewer", rowtrace.url);
  await page.goto(rowtrace.url);
  const list = new PipelinesPage(page);
  // Its checks are clean, but its sources do not answer now.
  await expect(list.row("orders")).toContainText("Unknown");
  await expect(
    list.row("orders").getByRole("link", { name: "12 checks. The latest: All accounted for" }),
  ).toBeVisible();
  await expect(list.row("stale")).toContainText("Watch is overdue.");
  await expect(list.row("stale")).not.toContainText("All accounted for");
  await expect(list.row("blind")).toContainText("Watch cannot decide some records.");
  await expect(list.row("blind")).toContainText("Alerts are not getting through.");
  await list.investigate("blind");
  const watch = page.getByRole("region", { name: "Watch" });
  await expect(watch).toContainText("Undecided since");
  await expect(watch.getByRole("link", { name: "See why" })).toHaveAttribute("href", /^\/runs\//);
  await page.goto(`${rowtrace.url}/pipelines/orders`);

  await page.setViewportSize({ width: 360, height: 740 });
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
  expect((await new AxeBuilder({ page }).setLegacyMode().analyze()).violations).toEqual([]);

  const strip = watch.getByRole("toolbar", { name: "Last 30 checks" });
  await strip.locator("[tabindex='0']").press("ArrowLeft");
  await expect(strip.getByRole("link", { name: "Rows missing. 4 records, 2 lost." })).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(`${rowtrace.url}/runs/lossrun`);
  expect(errors).toEqual([]);
});

test("probes by a pod's address get the health, the metrics with a token, and nothing else", async () => {
  const token = (await rowtrace.command("token", "create", "--label", "prometheus")).stdout.trim();
  expect(await probe("/healthz")).toEqual([200, '{"status":"ok"}']);
  expect(await probe("/metrics", token)).toEqual([
    200,
    expect.stringContaining('rowtrace_deliveries_failing{pipeline="blind",webhook="pager"} 1'),
  ]);
  const refused = [probe("/metrics"), probe("/metrics", `${token}0`), probe("/api/v1/pipelines", token)];
  expect((await Promise.all(refused)).map(([status]) => status)).toEqual([403, 401, 403]);
});

test("an investigator sees why an alert waits, and it arrives once after a restart", async ({ page }) => {
  await signIn(page, "investigator", rowtrace.url);
  await page.goto(`${rowtrace.url}/pipelines/blind`);
  const alerts = page.getByRole("region", { name: "Alerts" });
  await expect(alerts).toContainText("The webhook pager answered 503");
  const pastRuns = page.getByRole("region", { name: "Past runs" });
  await expect(pastRuns).toContainText("No runs yet");
  await pastRuns.getByRole("link", { name: "By watch" }).click();
  await expect(pastRuns).toContainText("Cannot tell");
  expect(await rowtrace.command("webhook", "test")).toEqual({ exitCode: 1, stdout: expect.stringContaining("503") });

  await rowtrace.stop();
  hook.status = 200;
  await rowtrace.start();
  await expect.poll(() => rowtrace.output.match(/delivery\.done/g)?.length).toBe(2);
  await page.reload();
  await expect(alerts).toContainText("Delivered");
  expect(hook.taken.toSorted((a, b) => a.event.localeCompare(b.event))).toMatchObject([
    { event: "cannot-tell", url: `${rowtrace.url}/pipelines/blind` },
    { event: "late", url: `${rowtrace.url}/pipelines/stale` },
  ]);

  expect(rowtrace.output).toContain("Watching orders every 5 min. Alerts go to pager.");
  expect(rowtrace.output).not.toContain("PLANTED");
  const lines = rowtrace.output.split("\n").filter((line) => line.startsWith("{"));
  const events = lines.map((line) => (JSON.parse(line) as { event: string }).event);
  expect(events).toEqual(expect.arrayContaining(["run.end", "check.end", "alert.raised", "server.stop"]));
});
