// @module-tag long
import { beforeAll, describe, expect, test } from "vitest";
import { orders } from "@/lab";
import type { Run } from "@/lib/model/run";
import type { StageId } from "@/lib/model/stage";
import { Bench, type Incident } from "./support/bench";
import { expectKafkaClear } from "./support/kafka-clear";
import { hangingServer, refusingAddress } from "./support/listener";
import { countsOf, findingsOf, placesIn, placesOf, runOn, statusesOf } from "./support/run";

const bench = new Bench({ oneNode: true });
let drop: Incident;
/** A later window of the same pipeline, in which all 16 records were written. */
let healthy: Pick<Incident, "pipeline" | "window">;

beforeAll(async () => {
  drop = await bench.refusedBatch("dead-source");
  const { pipeline } = drop;
  const window = await pipeline.window(async () => {
    await pipeline.deliver(orders(16));
  });
  healthy = { pipeline, window };
});

function remediesOf(run: Run, stage: StageId): string {
  const open = findingsOf(run, stage).filter(({ effect }) => effect === "unknown");
  return open.map(({ nextStep }) => nextStep).join("\n");
}

test("with every source up, the healthy window is all accounted for", async () => {
  const run = await runOn(healthy);
  expect(run.outcome).toBe("all-accounted-for");
  expect(countsOf(run)).toEqual({ total: 16, present: 16 });
});

describe.each([
  { how: "refuses connections", open: refusingAddress, limits: undefined, remedy: /is up/ },
  {
    how: "never answers",
    open: async () => (await hangingServer()).address,
    // The sources that are alive have to answer within this too.
    limits: { callTimeout: "3s" },
    remedy: /limits\.callTimeout/,
  },
])("a source that $how", ({ open, limits, remedy }) => {
  test("Kafka: there is no total, and nothing is called clear on a guess", async () => {
    const run = await runOn(healthy, { brokers: [await open()], pipeline: { limits } });

    expect(run).toMatchObject({ outcome: "cannot-tell", accounting: null, ranges: [] });
    expect(statusesOf(run)).toMatchObject({ kafka: "unknown", offsets: "unknown" });
    expect(Object.values(statusesOf(run))).not.toContain("failing");
    expect(remediesOf(run, "kafka")).toMatch(remedy);
    const answered = run.evidence.filter(({ error }) => error === null).map(({ source }) => source);
    expect(new Set(answered)).toEqual(new Set(["connect", "clickhouse"]));
  });

  test("Connect: the other stages still find every record", async () => {
    const run = await runOn(healthy, { connect: { url: `http://${await open()}` }, pipeline: { limits } });

    expect(statusesOf(run)).toEqual({
      upstream: "skipped",
      kafka: "ok",
      connector: "unknown",
      offsets: "ok",
      insert: "ok",
      partition: "ok",
    });
    expectKafkaClear(run);
    expect(countsOf(run)).toEqual({ total: 16, present: 16 });
    expect(remediesOf(run, "connector")).toMatch(remedy);
  });

  test("ClickHouse: written records are unknown, and not lost", async () => {
    const run = await runOn(healthy, { clickhouse: { url: `http://${await open()}` }, pipeline: { limits } });

    expect(run.outcome).toBe("cannot-tell");
    expect(countsOf(run)).toEqual({ total: 16, unknown: 16 });
    expectKafkaClear(run);
    expect(statusesOf(run)).toMatchObject({ offsets: "ok", insert: "unknown", partition: "unknown" });
    expect(statusesOf(run).connector).not.toBe("failing");
    expect(remediesOf(run, "insert")).toMatch(remedy);
    // One time limit is spent on it, and not one for each query.
    expect(run.evidence.filter(({ source }) => source === "clickhouse")).toHaveLength(1);
  });
});

test("a dropped batch does not turn green while Connect is down", async () => {
  const run = await runOn(drop, { connect: { url: `http://${await refusingAddress()}` } });

  expect(["rows-missing", "cannot-tell"]).toContain(run.outcome);
  expect([...placesIn(run, "lost"), ...placesIn(run, "unknown")]).toEqual(placesOf(drop.batch));
  expect(run.accounting?.present).toBe(8);
});

test("a wrong ClickHouse password points at the config", async () => {
  const run = await runOn(healthy, { clickhouse: { password: "not-the-password" } });

  expect(run.outcome).toBe("cannot-tell");
  expect(countsOf(run)).toEqual({ total: 16, unknown: 16 });
  expect(remediesOf(run, "insert")).toContain("`username` and `password`");
  expect(JSON.stringify(run)).not.toContain("not-the-password");
});

test("an unknown connector points at its name, and no written record is called missing", async () => {
  const run = await runOn(healthy, { pipeline: { consumer: { connection: "workers", connector: "no-such-sink" } } });

  expectKafkaClear(run);
  expect(statusesOf(run).connector).toBe("unknown");
  expect(remediesOf(run, "connector")).toContain("`consumer.connector`");
  expect(countsOf(run)).toEqual({ total: 16, present: 16 });
});

test("a user with readonly=1 gets the same answer", async () => {
  const answerOf = (run: Run) => ({
    outcome: run.outcome,
    verdict: run.verdict,
    accounting: run.accounting,
    offsetMap: run.offsetMap,
    findings: run.stages.map(({ id, status, findings }) => [id, status, findings.map(({ summary }) => summary)]),
    errors: run.evidence.flatMap(({ error }) => error ?? []),
  });
  const usual = await runOn(drop);
  const restricted = await runOn(drop, { clickhouse: { username: "rowtrace_readonly1" } });

  expect(placesIn(usual, "lost")).toEqual(placesOf(drop.batch));
  expect(answerOf(restricted)).toEqual(answerOf(usual));
});
