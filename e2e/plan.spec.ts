import fs from "node:fs";
import path from "node:path";
import { runSchema } from "@/lib/model/run";
import { PIPELINE } from "./support/incident";
import { expect, test } from "./support/test";

test("the verdict leads to the plan, whose commands copy whole", async ({ page, runPage, finishedRun, incident }) => {
  await runPage.open(finishedRun.id);
  await expect(runPage.views.getByRole("link")).toHaveText(["Diagnosis", "Recovery plan"]);
  await runPage.verdict.getByRole("link", { name: "Recovery plan" }).click();
  await expect(page).toHaveURL(/\?view=plan/);

  await expect(runPage.plan.getByRole("region", { name: "Is it still happening?" })).toContainText(
    /Yes|No|Cannot tell/,
  );
  await expect(runPage.plan).toContainText(/3 records from the topic\. Kept until about \d+ \w+ \d\d:\d\d UTC/);
  const suspects = runPage.plan.getByRole("list", { name: "Suspects" }).getByRole("listitem");
  await expect(suspects).toHaveText([new RegExp(`^Inferred.*${incident.lost.ids[1] ?? "no id"}.*quantity`)]);
  await expect(page.getByRole("main").locator("img, script")).toHaveCount(0);

  const steps = finishedRun.plan?.steps ?? [];
  expect(steps.map(({ kind }) => kind)).toContain("replay");
  await expect(runPage.steps).toHaveCount(steps.length);
  for (const [index, { command }] of steps.entries()) {
    if (command !== null) expect(await runPage.copyFrom(runPage.steps.nth(index))).toBe(command);
  }

  await page.goBack();
  await expect(runPage.selectedStage).toContainText("Connector");
});

test("the ranges and the ids download exactly, and the ids start a new run", async ({
  page,
  runPage,
  finishedRun,
  incident,
  rowtrace,
}) => {
  const { partition, firstOffset, lastOffset, ids } = incident.lost;
  const { topic } = incident.names;
  await page.goto(`/runs/${finishedRun.id}?view=plan`);

  const ranges = await runPage.download("Download ranges as CSV");
  expect(ranges.name).toBe(`rowtrace-${PIPELINE}-${finishedRun.id}-ranges.csv`);
  expect(ranges.content).toContain(`\n${topic},${partition},${firstOffset},${lastOffset},3,lost,topic,20`);
  const rangesJson: unknown = JSON.parse((await runPage.download("Download ranges as JSON")).content);
  expect(rangesJson).toMatchObject([{ topic, partition, firstOffset, lastOffset }]);
  const idsJson: unknown = JSON.parse((await runPage.download("Download ids as JSON")).content);
  expect(idsJson).toMatchObject(ids.map((id) => ({ id })));

  const { name, content } = await runPage.download("Download ids as CSV");
  expect(await rowtrace.command("plan", finishedRun.id, "--csv", "ids")).toEqual({ exitCode: 0, stdout: content });
  fs.writeFileSync(path.join(rowtrace.folder, name), content);
  const scope = ["--pipeline", PIPELINE, "--from", incident.window.from, "--to", incident.window.to];
  const { stdout } = await rowtrace.command("investigate", ...scope, "--ids", name, "--json");
  expect(runSchema.parse(JSON.parse(stdout)).journeys).toMatchObject(ids.map((id) => ({ id, bucket: "lost" })));
});

test("the API and the command line give the same plan", async ({ request, finishedRun, rowtrace }) => {
  const { id, plan } = finishedRun;
  expect(await (await request.get(`/api/v1/runs/${id}/plan`)).json()).toEqual(plan);
  expect(JSON.parse((await rowtrace.command("plan", id, "--json")).stdout)).toEqual(plan);
  const replay = plan?.steps.find(({ kind }) => kind === "replay")?.command ?? "no replay";
  expect((await rowtrace.command("plan", id)).stdout).toContain(`\n${replay}\n`);
});

test("a part that the run lacks is refused, and its view falls back", async ({
  request,
  runPage,
  finishedRun,
  rowtrace,
}) => {
  for (const part of ["triage", "journeys", "files/journeys.csv", "files/step-99.sh", "files/other.csv"]) {
    expect((await request.get(`/api/v1/runs/${finishedRun.id}/${part}`)).status(), part).toBe(404);
  }
  expect(await rowtrace.command("journeys", finishedRun.id, "--csv")).toEqual({ exitCode: 2, stdout: "" });
  await runPage.open(finishedRun.id, "?view=ids");
  await expect(runPage.views.locator("[aria-current]")).toHaveText("Diagnosis");
});
