// @module-tag long
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parseDocument } from "yaml";
import { expectation, inject, investigateArguments, observeFates, orders, type Injection } from "@/lab";
import { PROJECT_DIR } from "@/lab/paths";
import { waitFor } from "@/lab/wait";
import { runSchema, type Run } from "@/lib/model/run";
import { OWNER, startMariaDb, startPostgres, type DatabaseServer } from "./support/database-servers";
import { countsOf, findingsOf, statusesOf } from "./support/run";

const all = orders(12);
// Ids are consecutive and above 2^53, so as doubles these could not be told from ids that were sent.
const unsent = all.filter((_, index) => index === 4 || index === 9);
let injection: Injection;

beforeAll(async () => {
  injection = await inject({
    name: "upstream-source",
    summary: "Two orders are in the shop's database and were never sent",
    async stage(bench) {
      const pipeline = await bench.pipeline();
      const window = await pipeline.window(async () => {
        await pipeline.deliver(all.filter((order) => !unsent.includes(order)));
      });
      const fates = await observeFates(pipeline, window);
      const expected = expectation(pipeline, fates, { outcome: "all-accounted-for", blamed: null });
      return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
    },
  });
});
afterAll(() => injection.cleanup());

describe.each([
  {
    name: "PostgreSQL",
    start: startPostgres,
    sleep: "pg_sleep",
    running: "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
  },
  {
    name: "MariaDB",
    start: startMariaDb,
    sleep: "sleep",
    running: "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'",
  },
])("with $name upstream, over TLS", ({ start, sleep, running }) => {
  let server: DatabaseServer;

  beforeAll(async () => {
    server = await start();
    const time = injection.window.from.replace("T", " ").replace("Z", "");
    await server.sql(`CREATE TABLE orders (id bigint, created_at ${start === startPostgres ? "timestamp" : "datetime"}(3));
      INSERT INTO orders VALUES (1, '2020-01-01'), ${all.map(({ id }) => `(${id}, '${time}')`).join()}`);
  });
  afterAll(() => server.stop());

  function launch(changes: object, ids: string): ChildProcessWithoutNullStreams {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-test-"));
    onTestFinished(() => {
      fs.rmSync(folder, { recursive: true });
    });
    const [injected] = injection.cases;
    const config = parseDocument(fs.readFileSync(injected.configFile, "utf8"));
    const secure = { host: "localhost", tls: true, password: "${SHOP_PASSWORD}" };
    config.setIn(["connections", "shop"], { ...server.connection, ...secure, ...changes });
    config.setIn(["pipelines", injected.pipelineId, "upstream"], { connection: "shop", ids });
    const configFile = path.join(folder, "rowtrace.yaml");
    fs.writeFileSync(configFile, String(config));

    const env = { ROWTRACE_DATA_DIR: folder, SHOP_PASSWORD: OWNER.password, NODE_EXTRA_CA_CERTS: server.certificate };
    return spawn(process.execPath, [...investigateArguments(injection, { ...injected, configFile }), "--json"], {
      cwd: PROJECT_DIR,
      env: { ...process.env, ...env },
    });
  }

  async function investigate(changes: object): Promise<{ exitCode: number | null; output: string; run: Run }> {
    const child = launch(changes, "SELECT id FROM orders WHERE created_at >= :from AND created_at < :to");
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    expect(stdout, stderr).not.toBe("");
    return { exitCode: child.exitCode, output: stdout + stderr, run: runSchema.parse(JSON.parse(stdout)) };
  }

  test("the ids that never reached Kafka are named", async () => {
    const { exitCode, output, run } = await investigate({});
    expect(run.evidence.filter(({ source }) => source === "upstream")).toContainEqual(
      expect.objectContaining({ title: "Upstream ids", error: null, rowCount: 12 }),
    );
    expect(run).toMatchObject({ outcome: "rows-missing", verdict: { stage: "upstream" } });
    expect(countsOf(run)).toEqual({ total: 12, present: 10, neverProduced: 2 });
    const findings = JSON.stringify(findingsOf(run, "upstream"));
    expect(all.filter(({ id }) => findings.includes(id))).toEqual(unsent);
    expect(output).not.toContain(OWNER.password);
    expect(exitCode).toBe(1);
  });

  test("Ctrl-C stops the query before the command exits", async () => {
    const child = launch({}, `SELECT ${sleep}(600) FROM orders WHERE :from < :to`);
    const closed = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    const queries = async (): Promise<number> => (await server.sql(running)).length;
    await waitFor("the query to run", async () => (await queries()) > 0);
    child.kill("SIGINT");
    await closed;
    // Well within the limit that the server was given.
    await expect.poll(queries, { timeout: 5000 }).toBe(0);
  });

  test("a certificate for another name is refused, and leaves the stage unknown", async () => {
    const { run } = await investigate({ host: "127.0.0.1" });
    expect(statusesOf(run).upstream).toBe("unknown");
    expect(JSON.stringify(findingsOf(run, "upstream"))).toContain("certificate");
    expect(countsOf(run)).toEqual({ total: 10, present: 10 });
  });
});
