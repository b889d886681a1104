import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { expect, test } from "@playwright/test";
import { batchOfThree, bystanders, Pipeline, UNPARSABLE, withLab, type Lab, type PipelineOptions } from "@/lab";
import { confirmFates, observeFates, type Bucket } from "@/lab/harness/truth";
import { PipelinePage } from "./pages/pipeline-page";
import { RunPage } from "./pages/run-page";
import { Rowtrace } from "./support/rowtrace";

// Eleven records, a bad one in a batch of three, under each of the connector's three ways with errors. The sink and
// Rowtrace both reach the replicas through the balancer.

interface Setting {
  name: string;
  options: PipelineOptions;
  bucket: Bucket;
  outcome: string;
  counts: string[];
}

const SETTINGS: Setting[] = [
  {
    name: "errors.tolerance=none",
    options: { connector: { "errors.tolerance": "none" } },
    bucket: "pending",
    outcome: "Delayed",
    counts: ["8 present", "3 pending"],
  },
  {
    name: "errors.tolerance=all with a dead-letter topic",
    options: { deadLetters: true },
    bucket: "deadLettered",
    outcome: "Rows missing",
    counts: ["8 present", "3 dead-lettered"],
  },
  {
    name: "errors.tolerance=all alone",
    options: { connector: { "errors.tolerance": "all" } },
    bucket: "lost",
    outcome: "Rows missing",
    counts: ["8 present", "3 lost"],
  },
];

/** A user with `readonly = 1` and the manual's grants, as they stand there, and no other. */
async function documentedUser(lab: Lab, { qualifiedTable }: Pipeline): Promise<{ username: string; password: string }> {
  const [username, password] = [`rowtrace_${randomBytes(3).toString("hex")}`, randomBytes(8).toString("hex")];
  const manual = fs.readFileSync(new URL("../docs/clickhouse.md", import.meta.url), "utf8");
  const grants = manual.match(/^GRANT .*? TO rowtrace(?=;)/gm) ?? [];
  expect(grants).toContain("GRANT REMOTE ON *.* TO rowtrace");
  for (const node of lab.nodes) {
    await node.run(`CREATE USER ${username} IDENTIFIED BY '${password}' SETTINGS readonly = 1`);
    for (const grant of grants)
      await node.run(grant.replace("shop.orders", qualifiedTable).replace(/rowtrace$/, username));
  }
  return { username, password };
}

for (const { name, options, bucket, outcome, counts } of SETTINGS) {
  test(`from init to the dashboard, under ${name}`, ({ browser }) =>
    withLab(async (lab) => {
      const { kafka, connect, clickhouse } = lab.endpoints;
      const { balancerUrl = "" } = clickhouse;
      expect(balancerUrl, "a lab with replicas: npm run lab -- up --clickhouse 25.8").not.toBe("");
      const pipeline = new Pipeline(lab, "orders", { ...options, sinkUrl: balancerUrl });
      const { connector, topic } = pipeline.names;
      const rowtrace = new Rowtrace(null);
      try {
        await pipeline.create();
        const window = await pipeline.window(async () => {
          await pipeline.deliver(bystanders());
          await pipeline.produce(batchOfThree(UNPARSABLE));
          await (bucket === "pending" ? pipeline.waitForTask("FAILED") : pipeline.settle());
        });
        confirmFates(await observeFates(pipeline, window), { [bucket]: pipeline.produced.slice(-3) });

        const { username, password } = await documentedUser(lab, pipeline);
        fs.writeFileSync(`${rowtrace.folder}/password`, password);
        const init = await rowtrace.command(
          ...["init", "--kafka", kafka.brokers.join(), "--connect", connect.url, "--connector", connector],
          ...["--clickhouse", balancerUrl, "--clickhouse-user", username, "--clickhouse-password", "file:password"],
        );
        expect(init.exitCode, init.stdout).toBe(0);
        const doctor = await rowtrace.command("doctor");
        expect(doctor.exitCode, doctor.stdout).toBe(0);
        expect(doctor.stdout).not.toContain("GRANT");

        await rowtrace.start();
        const page = await browser.newPage({ baseURL: rowtrace.url });
        const [pipelinePage, runPage] = [new PipelinePage(page), new RunPage(page)];
        await pipelinePage.open(topic);
        await pipelinePage.enterWindow(window);
        await pipelinePage.start();
        await runPage.untilFinished();

        await expect(runPage.verdict).toContainText(outcome);
        for (const count of counts) await expect(runPage.accounting).toContainText(count);
        await expect(runPage.selectedStage).toHaveText(/^Connector\s*Failing/);
        await expect(runPage.stage("Insert")).toContainText("Failing");
        await runPage.range(2, "5").click();
        await expect(runPage.selectedRange).toContainText("offsets 5 to 7");
        await expect(runPage.records).toContainText(pipeline.produced.slice(-3).map(({ id }) => id));
        await page.close();
      } finally {
        await rowtrace.remove();
        await lab.connect.remove(connector);
      }
    }));
}
