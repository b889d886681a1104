import http from "node:http";
import { beforeAll, expect, test } from "vitest";
import type { Strike } from "@/lab/harness/fault-proxy";
import { Bench, type Incident } from "./support/bench";
import { everyFault, expectFaultOnRecord, SHORT_CALLS, underStrikes } from "./support/faults";
import { listen } from "./support/listener";
import { placesIn, placesOf, runOn, statusesOf } from "./support/run";

// The registry, the index, the adapter and the databases get the same faults in the files that start them.

const bench = new Bench();
const pipeline = { limits: SHORT_CALLS };
let drop: Incident;

beforeAll(async () => {
  drop = await bench.refusedBatch("faulty-source");
});

/** The faults that cost no time limit, from the middle of a run to its end. */
const midway = (after: number): Strike[] => [
  { fault: "reset", after },
  { fault: "nonsense", after },
];

test.concurrent("whatever goes wrong with Kafka, nothing is decided on its word", async () => {
  const [broker = ""] = bench.lab.endpoints.kafka.brokers;
  const runs = await underStrikes("kafka", broker, [...everyFault(), ...midway(2)], ({ address }) =>
    runOn(drop, { brokers: [address], pipeline }),
  );
  for (const [label, run] of runs) {
    expectFaultOnRecord(run, "kafka", label);
    expect([run.outcome, statusesOf(run).kafka, placesIn(run, "lost")], label).toEqual(["cannot-tell", "unknown", []]);
    const blamesPort = run.evidence.some(({ error }) => error?.includes("that port is not a broker's"));
    expect(blamesPort, label).toBe(label.includes("rubbish"));
  }
});

test.concurrent("whatever goes wrong with ClickHouse, no record is called present or lost", async () => {
  const runs = await underStrikes("http", bench.lab.clickhouse.url, [...everyFault(), ...midway(4)], ({ url }) =>
    runOn(drop, { clickhouse: { url }, pipeline }),
  );
  for (const [label, run] of runs) {
    expectFaultOnRecord(run, "clickhouse", label);
    expect(run, label).toMatchObject({ outcome: "cannot-tell", accounting: { present: 0, lost: 0 } });
    expect(statusesOf(run), label).toMatchObject({ insert: "unknown", partition: "unknown" });
  }
});

test("whatever goes wrong with Connect or with upstream's service, their stages are unknown", async () => {
  const service = await listen(http.createServer((_request, response) => response.end('{ "ordersInWindow": 11 }')));
  const upstream = { connection: "shop", count: "/count?from=:from&to=:to", field: "ordersInWindow" };
  // They are independent of each other, so each run has one fault in both.
  const runs = await underStrikes("http", bench.lab.endpoints.connect.url, everyFault(), async ({ url, strike }) => {
    const [both] = await underStrikes("http", service.address, strike ? [strike] : [], (shop) =>
      runOn(drop, {
        connect: { url },
        connections: { shop: { kind: "http", url: shop.url } },
        pipeline: { ...pipeline, upstream },
      }),
    );
    if (!both) throw new Error("No run was made.");
    return both[1];
  });
  for (const [label, run] of runs) {
    expectFaultOnRecord(run, "connect", label);
    expectFaultOnRecord(run, "upstream", label);
    expect(statusesOf(run), label).toMatchObject({ upstream: "unknown", connector: "unknown" });
    expect(["rows-missing", "cannot-tell"], label).toContain(run.outcome);
    expect(placesOf(drop.batch), label).toEqual(expect.arrayContaining(placesIn(run, "lost")));
  }
});

test("the run's own limit ends a call that has time left, and nothing is read after it", async () => {
  const limits = { callTimeout: "1h", runTimeout: "2s" };
  const runs = await underStrikes("http", bench.lab.endpoints.connect.url, [{ fault: "hang" }], ({ url }) =>
    runOn(drop, { connect: { url }, pipeline: { limits } }),
  );
  expect(runs.map(([, run]) => [run.outcome, new Set(run.evidence.map(({ error }) => error))])).toEqual([
    ["cannot-tell", new Set(["The run reached its limit of 2 s."])],
  ]);
});
