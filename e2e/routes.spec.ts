import { AxeBuilder } from "@axe-core/playwright";
import { expect, test } from "@playwright/test";
import { parse } from "yaml";
import { withLab } from "@/lab";
import { Route } from "@/lab/harness/route";
import { runSchema } from "@/lib/model/run";
import { configFor, PIPELINE_ID } from "@/test/support/config";
import { RunPage } from "./pages/run-page";
import { Rowtrace } from "./support/rowtrace";

const SALE = "(id UInt64, ts DateTime('UTC'), amount UInt32) ENGINE = MergeTree ORDER BY id";
const ts = Math.floor(Date.now() / 1000);
const sales = (...ids: number[]) => ids.map((id) => ({ id, ts, amount: 10 * id }));

test("each of a run's topics has its own chain, with a stage for each hop and branch", async ({ page }) => {
  const { route, eu } = await withLab(async (lab) => {
    const own = await Route.create(lab, "orders", "paid", [
      ...["raw", "paid", "audit"].map((name) => `CREATE TABLE $.${name} ${SALE}`),
      "CREATE TABLE $.daily (day Date, sales UInt64) ENGINE = SummingMergeTree ORDER BY day",
      "CREATE MATERIALIZED VIEW $.to_paid TO $.paid AS SELECT * FROM $.raw WHERE id != 2",
      "CREATE MATERIALIZED VIEW $.to_daily TO $.daily AS SELECT toDate(ts) AS day, count() AS sales FROM $.paid GROUP BY day",
      "CREATE MATERIALIZED VIEW $.to_audit TO $.audit AS SELECT * FROM $.raw",
    ]);
    const other = await own.sibling("eu");
    await own.deliver("raw", sales(1, 2, 3));
    await other.deliver("raw", sales(11, 12));
    await own.run("DETACH TABLE $.to_audit");
    await other.deliver("raw", sales(13));
    await own.run("ATTACH TABLE $.to_audit");
    await own.untilReplicated();
    return { route: own, eu: other.names.topic };
  });
  const { names, window } = route;
  const kafka = { connection: "events", topics: [names.topic, eu] };
  const rowtrace = new Rowtrace(
    parse(configFor(route, { pipeline: { kafka, consumer: { group: names.group } } })) as object,
  );
  try {
    const scope = ["--pipeline", PIPELINE_ID, "--from", window.from, "--to", window.to];
    const [{ stdout }] = await Promise.all([rowtrace.command("investigate", ...scope, "--json"), rowtrace.start()]);
    await page.goto(`${rowtrace.url}/runs/${runSchema.parse(JSON.parse(stdout)).id}`);
    const run = new RunPage(page);
    await run.untilFinished();
    const [topics, hops] = [page.getByRole("region", { name: "Topics" }), page.getByRole("list", { name: "Views" })];
    await expect(topics.locator("[aria-current]")).toContainText(eu);
    await expect(hops.getByRole("listitem")).toHaveCount(3);
    await expect(hops.locator("[aria-current]")).toContainText(/to_audit.*Lost 1 record/);
    await expect(run.range(0, "2")).toHaveAccessibleName(/1 lost/);
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);

    await topics.getByRole("link", { name: "All accounted for" }).click();
    await hops.getByRole("link", { name: /to_paid.*1 left out/ }).click();
    await expect(run.rawRows).toHaveText([/WHERE id != 2/]);
    await expect(run.offsetMap).not.toContainText("lost");

    await run.openView("Recovery plan");
    await expect(run.steps.first()).toContainText(eu);
  } finally {
    await rowtrace.remove();
    await route.remove();
  }
});
