import fs from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "@playwright/test";
import { inject, readEndpoints, type Injection } from "@/lab";
import { MAX_LOG_UPLOAD_BYTES } from "@/lib/model/adapter-log";
import { runSchema } from "@/lib/model/run";
import { PipelinePage } from "./pages/pipeline-page";
import { RunPage } from "./pages/run-page";
import { Rowtrace } from "./support/rowtrace";

const FIELD = "Adapter log (optional)";
const ACKNOWLEDGED = "The adapter acknowledged 14 batches that had failed, in the window";

let incident: Injection;
let rowtrace: Rowtrace;
let log: string;

test.beforeAll(async () => {
  incident = await inject("canal-partial");
  const { config, flags = [] } = incident.cases.find(({ name }) => name === "log") ?? {};
  log = fs.readFileSync(flags.at(-1) ?? "", "utf8");
  const table = {
    kafka: { connection: "events", topic: "orders" },
    consumer: { group: "loader" },
    sink: { connection: "warehouse", database: "shop", table: "orders" },
  };
  rowtrace = new Rowtrace({
    connections: { ...config?.connections, warehouse: { kind: "clickhouse", url: readEndpoints().clickhouse.url } },
    pipelines: { works: config?.pipeline, orders: table },
  });
  await rowtrace.start();
});

test.afterAll(async () => {
  await rowtrace.remove();
  await incident.cleanup();
});

test("the log is uploaded with a run, and explains its loss", async ({ page }) => {
  const form = new PipelinePage(page);
  const upload = (...files: [string, Buffer][]): Promise<void> =>
    form.field(FIELD).setInputFiles(files.map(([name, buffer]) => ({ name, buffer, mimeType: "text/plain" })));
  await page.goto(`${rowtrace.url}/pipelines/orders`);
  await expect(form.startButton).toBeEnabled();
  await expect(form.field(FIELD)).toHaveCount(0);

  await page.goto(`${rowtrace.url}/pipelines/works`);
  await form.enterWindow(incident.window);
  await upload(["ids.csv", Buffer.from("id\n1\n")]);
  await form.startButton.click();
  await expect(form.field(FIELD)).toHaveAccessibleDescription(/ids\.csv is not a canal-adapter log/);
  await expect(form.field(FIELD)).toBeFocused();
  await form.form.getByRole("button", { name: "Remove" }).click();
  await expect(form.field(FIELD)).toHaveValue("");

  const large = test.info().outputPath("large.log");
  fs.writeFileSync(large, "");
  fs.truncateSync(large, MAX_LOG_UPLOAD_BYTES + 1);
  await form.field(FIELD).setInputFiles(large);
  await form.startButton.click();
  await expect(form.field(FIELD)).toHaveAccessibleDescription(/over 32 MiB\. Gzip it/);

  // As the adapter rotates it: the older part packed, and the newer one plain.
  const turn = log.indexOf("\n20", log.length / 2) + 1;
  await upload(["adapter.log", Buffer.from(log.slice(turn))], ["<b>older.log.gz", gzipSync(log.slice(0, turn))]);
  await form.start();
  const run = new RunPage(page);
  await run.untilFinished();
  await expect(run.selectedStage).toContainText("Consumer");
  for (const words of ["mapping error on studentJson", ACKNOWLEDGED, "bulk keeps growing", "read as Asia/Shanghai"]) {
    await expect(run.findings).toContainText(words);
  }
  await run.openTab("Log: files");
  await expect(run.rawRows).toHaveText([/adapter\.log.*plain/, /<b>older\.log\.gz.*gzip/]);

  await page.goto(`${rowtrace.url}/runs/${run.id}?view=manager`);
  await expect(page.getByRole("main")).toContainText("The loader gave up on some batches");
  await expect(page.getByRole("main")).not.toContainText("studentJson");
});

test("the command line reads it from standard input, and says what is wrong with a file", async () => {
  const { from, to } = incident.window;
  const investigate = (input: string, pipeline: string, ...flags: string[]) =>
    rowtrace.pipe(input, "investigate", "--pipeline", pipeline, "--from", from, "--to", to, "--json", ...flags);
  const { stdout } = await investigate(log, "works", "--adapter-log", "-");
  const findings = runSchema.parse(JSON.parse(stdout)).stages.flatMap((stage) => stage.findings);
  expect(findings.map(({ summary }) => summary)).toContain(ACKNOWLEDGED);

  const refusals = await Promise.all([
    investigate("", "works", "--adapter-log", "absent.log"),
    investigate("", "works", "--adapter-log", "-", "--ids", "-"),
    investigate("", "orders", "--adapter-log", "-"),
  ]);
  expect(refusals.map(({ exitCode, stderr }) => `${exitCode} ${stderr}`)).toEqual([
    expect.stringContaining("2 --adapter-log: Cannot read absent.log: there is no such file."),
    expect.stringContaining("2 --adapter-log: Standard input can be read only once."),
    expect.stringContaining('2 --adapter-log: The pipeline "orders" writes to no search index'),
  ]);
});
