import fs from "node:fs";
import path from "node:path";
import { encodeRecording } from "@/lib/store/recording";
import { sampleJourney, samplePlan } from "@/lib/store/recovery.fixture";
import { expect, test } from "./support/test";

const MOST_PAGE_BYTES = 600_000;
const IDS = Array.from({ length: 100_000 }, (_, index) => String(7_000_000_000_000_000_001n + BigInt(index)));
const COMMAND = IDS.slice(0, 40_000)
  .map((id) => `echo ${id}`)
  .join("\n");

test("the pages of a run with 100,000 ids stay light", async ({ page, request, runPage, finishedRun, rowtrace }) => {
  const small = samplePlan();
  const plan = samplePlan({
    ranges: IDS.slice(0, 5000).flatMap((offset) =>
      small.ranges.map((range) => ({ ...range, firstOffset: offset, lastOffset: offset })),
    ),
    records: IDS.map((id) => ({ id, partition: 2, offset: id, bucket: "lost", source: "topic" })),
    steps: [{ kind: "save", title: "Save them", detail: "", command: COMMAND }],
  });
  // Older than every other run, so that no list of another test starts with it.
  const startedAt = "2020-01-01T00:00:00.000Z";
  const run = { ...finishedRun, id: "large", startedAt, plan, journeys: IDS.map((id) => sampleJourney({ id })) };
  const file = path.join(rowtrace.folder, "large.json.gz");
  fs.writeFileSync(file, await encodeRecording({ formatVersion: 1, run, scope: {}, facts: {} }));
  expect((await rowtrace.command("import", file)).exitCode).toBe(0);

  for (const query of ["", "?view=plan", "?view=ids", "?view=ids&page=2000"]) {
    const response = await request.get(`/runs/large${query}`);
    expect(response.status()).toBe(200);
    expect((await response.body()).length, query).toBeLessThan(MOST_PAGE_BYTES);
  }

  await page.goto("/runs/large?view=ids");
  await page.getByRole("link", { name: "Last", exact: true }).click();
  await expect(runPage.journeys.getByRole("heading")).toHaveText(IDS.slice(-50));

  await runPage.openView("Recovery plan");
  const top = async (name: string): Promise<number> => (await page.getByRole("list", { name }).boundingBox())?.y ?? NaN;
  expect(await top("Warnings")).toBeLessThan(await top("Steps"));
  await expect(runPage.steps).toContainText("Only the start");
  // A failed comparison of a megabyte would print all of it.
  expect((await runPage.copyFrom(runPage.steps)) === COMMAND).toBe(true);
  expect((await runPage.download("download the command")).content === COMMAND).toBe(true);
  expect((await runPage.download("Download ids as CSV")).content.split("\n")).toHaveLength(IDS.length + 2);
});
