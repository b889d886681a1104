import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { waitFor } from "@/lab/wait";
import { Recorder } from "@/lib/core/evidence/recorder";
import { greet } from "@/lib/pipelines/clickhouse/client/nodes";
import { Session } from "@/lib/pipelines/clickhouse/client/session";
import { sql } from "@/lib/pipelines/clickhouse/client/sql";
import { Bench } from "./support/bench";
import { configFor } from "./support/config";
import { doctorOn, issuesIn } from "./support/doctor";

const HOUR_MS = 3_600_000;
const bench = new Bench();

// The last may change no setting, so its profile has the one that does this.
test.each(["rowtrace", "rowtrace_readonly2", "rowtrace_readonly1"])(
  "cancelling stops the query of %s on every node",
  async (username) => {
    const { url, cluster, reader } = bench.lab.endpoints.clickhouse;
    const cancel = new AbortController();
    const recorder = new Recorder(cancel.signal, { callTimeoutMs: HOUR_MS, runTimeoutMs: HOUR_MS });
    const session = new Session({ url, cluster, ...reader, username }, recorder, HOUR_MS);
    expect(await greet(session)).toHaveProperty("value.outlivesClient", false);
    session.cluster = cluster;
    const mark = randomUUID();
    const marked = `position(query, '${mark}') > 0 AND user != currentUser()`;
    const running = () =>
      Promise.all(
        bench.lab.nodes.map(async (node) => (await node.rows(`SELECT 1 FROM system.processes WHERE ${marked}`)).length),
      );
    onTestFinished(async () => {
      for (const node of bench.lab.nodes) await node.run(`KILL QUERY WHERE ${marked}`);
    });
    // A tenth of a second for each block, for days.
    const each = sql`SELECT count() AS n FROM numbers(100000000000) WHERE sleep(0.1) = length(${mark}) + number`;
    const slow = session.select({ title: "Slow", sql: sql`SELECT n FROM ${session.onEveryNode(each)}` }, () => null);
    await waitFor("the query to run", async () => (await running()).every((count) => count > 0), { timeoutMs: 20_000 });

    cancel.abort(new Error("cancelled by the test"));
    await expect(slow).rejects.toThrow("cancelled by the test");
    await session.close();

    await expect.poll(running, { timeout: 10_000 }).toEqual([0, 0]);
  },
);

test("doctor warns of a user whose queries cannot be stopped", async () => {
  const pipeline = await bench.pipeline("unstoppable", { noConnector: true, partitions: 1 });
  const changes = { clickhouse: { username: "rowtrace_cut_short1" }, pipeline: { consumer: { group: "loader" } } };
  expect(issuesIn(await doctorOn(configFor(pipeline, changes)), "warning")).toContainEqual(
    expect.stringMatching(/goes on running.*`readonly = 2`, or add `cancel_http_readonly_queries_on_client_close = 1`/),
  );
});
