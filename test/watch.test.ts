import http from "node:http";
import { json } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { parse, stringify } from "yaml";
import { z } from "zod";
import { batchOfThree, replayOf, UNPARSABLE, type Pipeline } from "@/lab";
import { truncateLogs } from "@/lab/harness/log-horizon";
import { refuseOneBatch } from "@/lab/harness/refused-batch";
import { waitFor } from "@/lab/wait";
import { incidentSchema } from "@/lib/model/incident";
import { runSchema } from "@/lib/model/run";
import { Bench } from "./support/bench";
import { dashboardOf } from "./support/command";
import { configFor } from "./support/config";
import { OWNER, startPostgres } from "./support/database-servers";
import { Installation, type Command } from "./support/installation";
import { listen } from "./support/listener";
import { countsOf, placesIn, placesOf } from "./support/run";

const bench = new Bench({ oneNode: true });
const TOLERANT = { connector: { "errors.tolerance": "all" } };

const callSchema = z.object({ id: z.string(), event: z.string(), url: z.string(), summary: z.string() });
const lineSchema = z.looseObject({
  event: z.string(),
  again: z.boolean().optional(),
  from: z.string().optional(),
  to: z.string().optional(),
});

async function webhook(): Promise<{
  url: string;
  taken: z.infer<typeof callSchema>[];
  refused: string[];
  down: boolean;
}> {
  const hook = { url: "", taken: [] as z.infer<typeof callSchema>[], refused: [] as string[], down: false };
  const server = http.createServer((request, response) => {
    void json(request).then((body) => {
      const call = callSchema.parse(body);
      if (hook.down) hook.refused.push(call.id);
      else hook.taken.push(call);
      response.writeHead(hook.down ? 500 : 204).end();
    });
  });
  hook.url = `http://${(await listen(server)).address}/hook`;
  return hook;
}

function install(pipeline: Pipeline, url: string, changes: Record<string, unknown>, top: object = {}): Installation {
  const text = configFor(pipeline, { pipeline: { watch: { every: "2s" }, ...changes } });
  const config = z.looseObject({ connections: z.looseObject({}) }).parse(parse(text));
  return new Installation(
    stringify({ ...config, connections: { ...config.connections, oncall: { kind: "webhook", url } }, ...top }),
  );
}

const logOf = ({ output }: Command) =>
  output.stderr
    .split("\n")
    .slice(0, -1)
    .filter((line) => line.startsWith("{"))
    .map((line) => lineSchema.parse(JSON.parse(line)));

const isNewWindow = ({ event, again }: z.infer<typeof lineSchema>): boolean => event === "check.end" && again === false;

async function untilChecked(...servers: Command[]): Promise<void> {
  const now = new Date().toISOString();
  await waitFor("a check of a later window", () =>
    servers.flatMap(logOf).some((line) => isNewWindow(line) && (line.from ?? "") > now),
  );
}

async function stop(server: Command): Promise<void> {
  server.process.kill("SIGTERM");
  expect(await server.exitCode).toBe(0);
}

it("calls the webhook once for a silent drop, across restarts, and explains it after the logs are truncated", async () => {
  const [pipeline, hook] = await Promise.all([bench.pipeline("watched", TOLERANT), webhook()]);
  const installation = install(pipeline, hook.url, { identity: undefined, eventTime: undefined });
  const first = installation.start("serve", "--port", "0");
  await waitFor("the first check", () => logOf(first).some(isNewWindow));
  hook.down = true;
  const { window, batch } = await refuseOneBatch(pipeline);
  await waitFor("the first attempt", () => hook.refused.length > 0);

  // The window closes once the drop is committed, so these are the intervals that it took.
  const lines = logOf(first);
  const beforeAlert = lines.slice(
    0,
    lines.findIndex(({ event }) => event === "alert.raised"),
  );
  expect(beforeAlert.filter(isNewWindow).length).toBeGreaterThan(0);
  expect(beforeAlert.filter((line) => isNewWindow(line) && (line.to ?? "") > window.to).length).toBeLessThanOrEqual(2);

  await stop(first);
  hook.down = false;
  const second = installation.start("serve", "--port", "0");
  const call = await waitFor("the call", () => hook.taken[0]);
  expect(call).toMatchObject({ id: hook.refused[0], event: "loss" });
  expect(await (await fetch(call.url)).text()).toContain("rows missing since");
  await stop(second);

  const third = installation.start("serve", "--port", "0");
  await untilChecked(third);
  await stop(third);
  expect(hook.taken).toHaveLength(1);

  await truncateLogs(bench.lab);
  const asked = installation.investigate(window, "--json");
  expect(await asked.exitCode).toBe(1);
  const run = runSchema.parse(JSON.parse(asked.output.stdout));
  expect(countsOf(run)).toEqual({ total: 11, present: 8, lost: 3 });
  expect(placesIn(run, "lost")).toEqual(placesOf(batch));
});

it(
  "makes each check once on two servers that share PostgreSQL, and resolves the incident after a replay",
  { tags: "long" },
  async () => {
    const [pipeline, hook, postgres] = await Promise.all([
      bench.pipeline("shared", TOLERANT),
      webhook(),
      startPostgres(),
    ]);
    onTestFinished(() => postgres.stop());
    const store = { url: `postgres://${OWNER.username}:${OWNER.password}@127.0.0.1:${postgres.connection.port}/shop` };
    const servers = [0, 1].map(() => install(pipeline, hook.url, {}, { store }).start("serve", "--port", "0"));
    await Promise.all(servers.map(dashboardOf));
    await untilChecked(...servers);

    const batch = await pipeline.deliver(batchOfThree(UNPARSABLE));
    await waitFor("the call", () => hook.taken[0]);
    const [busy, spare] = servers.toSorted((a, b) => logOf(b).length - logOf(a).length);
    if (!busy || !spare) throw new Error("There are not two servers.");
    await stop(busy);
    const mended = batch.map(replayOf);
    await pipeline.deliver(mended.slice(0, 2));
    const address = `${await dashboardOf(spare)}/api/v1${new URL(hook.taken[0]?.url ?? "").pathname}`;
    const partly = await waitFor("the partial repair to show", async () => {
      const incident = incidentSchema.parse(await (await fetch(address)).json());
      return incident.briefing.figures?.recovered === 2 && incident;
    });
    expect(partly.stillMissing).toMatchObject([{ firstOffset: String(batch[2]?.offset), records: 1 }]);
    await pipeline.deliver(mended.slice(2));
    await waitFor("the second call", () => hook.taken[1]);
    await untilChecked(spare);
    expect(hook.taken.map(({ event }) => event)).toEqual(["loss", "resolved"]);

    const windows = servers
      .flatMap(logOf)
      .filter(isNewWindow)
      .sort((a, b) => (a.from ?? "").localeCompare(b.from ?? ""));
    expect(windows.slice(1).map(({ from }) => from)).toEqual(windows.slice(0, -1).map(({ to }) => to));
  },
);

it("calls at once for a task that fails, and again when it runs", { tags: "long" }, async () => {
  const [pipeline, hook] = await Promise.all([
    bench.pipeline("watched-task", { connector: { "errors.tolerance": "none" } }),
    webhook(),
  ]);
  await pipeline.produce(batchOfThree(UNPARSABLE));
  await pipeline.waitForTask("FAILED");
  install(pipeline, hook.url, {}).start("serve", "--port", "0");
  await waitFor("the call", () => hook.taken[0]);

  await bench.lab.clickhouse.run(`ALTER TABLE ${pipeline.qualifiedTable} MODIFY COLUMN quantity String`);
  await bench.lab.connect.request("POST", `/connectors/${pipeline.names.connector}/restart?includeTasks=true`);
  await waitFor("the second call", () => hook.taken[1]);
  expect(hook.taken.map(({ event }) => event)).toEqual(["failing", "cleared"]);
});
