import fs from "node:fs";
import path from "node:path";
import { expect, test } from "@playwright/test";
import { withLab } from "@/lab";
import { inserted, work, works } from "@/lab/scenarios/canal/changes";
import { CanalPipeline } from "@/lab/scenarios/canal/pipeline";
import { runSchema } from "@/lib/model/run";
import { documentedConfig } from "@/test/support/documented-config";
import { RunPage } from "./pages/run-page";
import { Rowtrace } from "./support/rowtrace";

const cleanups: (() => unknown)[] = [];
test.afterAll(async () => {
  for (const cleanup of cleanups) await cleanup();
});

test("rows that canal-adapter dropped are counted, named and given a plan", async ({ page }) => {
  const { canal, window } = await withLab(async (lab) => {
    const own = await CanalPipeline.create({ lab, onCleanup: (cleanup) => cleanups.push(cleanup) }, "canal-page");
    const refused = [work(11, { studentJson: "not given" }), work(12, { studentJson: "<b>none</b>" })];
    const messages = [inserted(works(1, 9)), inserted([work(10), ...refused])];
    return { canal: own, window: await own.window(() => own.deliver(1, messages)) };
  });
  const rowtrace = new Rowtrace(
    documentedConfig("canal.md", {
      "127.0.0.1:9092": canal.lab.endpoints.kafka.brokers.join(),
      "http://127.0.0.1:9200": canal.search.url,
      "http://127.0.0.1:8081": canal.adapter.url,
      "topic: example": `topic: ${canal.names.topic}`,
      "group: g1": `group: ${canal.names.group}`,
      "index: works": `index: ${canal.index}`,
    }),
  );
  cleanups.push(() => rowtrace.remove());
  const ids = path.join(rowtrace.folder, "ids.csv");
  fs.writeFileSync(ids, "id\n1\n11\n");
  const scope = ["--pipeline", "works", "--from", window.from, "--to", window.to, "--ids", ids];
  const [{ stdout }] = await Promise.all([rowtrace.command("investigate", ...scope, "--json"), rowtrace.start()]);
  const address = `${rowtrace.url}/runs/${runSchema.parse(JSON.parse(stdout)).id}`;
  const run = new RunPage(page);
  await page.goto(address);

  await expect(page.getByRole("heading", { level: 1 })).toHaveText("2 of 12 rows never reached the index.");
  await expect(run.findings).toContainText("Ids: 11 and 12");
  await run.stage("Index").click();
  await expect(run.findings).toContainText("The values of studentJson do not fit the index's mapping");

  await run.range(1, "1").click();
  await expect(run.selectedRange.getByRole("heading")).toHaveText("2 lost, 1 present");
  await expect(run.records).toHaveCount(3);
  await expect(run.records.last()).toContainText("<b>none</b>");

  await run.openView("Traced ids");
  await expect(run.journeys.rows.first()).toContainText("the index has no document");
  await run.openView("Recovery plan");
  await expect(run.plan).toContainText("2 rows from the database");
  await expect(run.plan).toContainText(`${canal.adapter.url}/etl/es7/${canal.index}.yml`);

  await page.goto(`${address}?view=manager`);
  await expect(page.getByRole("heading", { level: 1 })).toContainText(
    "2 of 12 rows (17%) are missing from the search index",
  );
  await expect(page.getByRole("main")).not.toContainText("studentJson");

  await page.goto(`${rowtrace.url}/find?id=10+11`);
  await expect(page.getByRole("main").getByRole("region")).toHaveText([/^Arrived10 /, /^Lost11 /]);
  await page.goto(`${rowtrace.url}/map`);
  await expect(page.getByRole("list", { name: "Map" })).toContainText(new RegExp(`Failing.*${canal.index}`));
});
