import { stringify } from "yaml";
import type { Lab } from "./harness/connections";
import { batchOfThree, orders, UNPARSABLE } from "./harness/orders";
import { Pipeline } from "./harness/pipeline";
import { refuseOneBatch } from "./harness/refused-batch";
import { Route } from "./harness/route";

const HEALTHY = `accounts addresses audits baskets bookings campaigns coupons credits deliveries devices emails invoices
  ledger logins notices parcels payouts prices ratings returns reviews searches sessions signups stock tickets views`.split(
  /\s+/,
);

/** Many pipelines, three of them in trouble. */
export interface Estate {
  /** Its task has failed. */
  refunds: Pipeline;
  /** It dropped a batch, and runs on with no lag. */
  orders: Pipeline;
  /** The ids of that batch. */
  dropped: string[];
  /**
   * A Kafka table, then `raw`, `paid` and the rollup `revenue`. Sales 81700 to 81909 are of 100 each. The even ones are
   * merchant 42's, those from 81900 on were not paid, and 81720 to 81725 did not reach `paid`.
   */
  sales: Route;
  /** In UTC. */
  salesDay: string;
  healthy: Pipeline[];
  remove: () => Promise<void>;
}

const SALE = "id UInt64, ts DateTime('UTC'), merchant UInt32, status String, amount Decimal(12, 2), email String";

async function shortRevenue(lab: Lab, ts: number): Promise<Route> {
  const route = await Route.create(lab, "sales", "revenue", [
    ...["raw", "paid"].map((name) => `CREATE TABLE $.${name} (${SALE}) ENGINE = MergeTree ORDER BY id`),
    "CREATE TABLE $.revenue (day Date, merchant UInt32, revenue Decimal(18, 2)) ENGINE = SummingMergeTree ORDER BY (day, merchant)",
    "CREATE MATERIALIZED VIEW $.to_paid TO $.paid AS SELECT * FROM $.raw WHERE status = 'paid'",
    `CREATE MATERIALIZED VIEW $.to_revenue TO $.revenue
      AS SELECT toDate(ts) AS day, merchant, sum(amount) AS revenue FROM $.paid GROUP BY day, merchant`,
  ]);
  await route.consume(
    SALE,
    "kafka_format = 'JSONEachRow'",
    "CREATE MATERIALIZED VIEW $.to_raw TO $.raw AS SELECT * FROM $.queue",
  );
  const sell = async (first: number, last: number): Promise<void> => {
    const sales = Array.from({ length: last - first + 1 }, (_, at) => first + at).map((id) => ({
      ...{ id, ts, merchant: 42 + (id % 2), status: id < 81900 ? "paid" : "open" },
      ...{ amount: 100, email: `buyer${id}@example.com` },
    }));
    await route.produce(sales);
    await route.settle();
  };
  await sell(81700, 81719);
  await route.define("DETACH TABLE $.to_paid");
  await route.untilNextBlock();
  await sell(81720, 81725);
  await route.define("ATTACH TABLE $.to_paid");
  await route.untilNextBlock();
  await sell(81726, 81909);
  await route.untilReplicated();
  return route;
}

export async function buildEstate(lab: Lab, healthyCount: number = HEALTHY.length): Promise<Estate> {
  const refunds = new Pipeline(lab, "refunds", { partitions: 3 });
  const dropping = new Pipeline(lab, "orders", { connector: { "errors.tolerance": "all" } });
  const healthy = HEALTHY.slice(0, healthyCount).map((name) => new Pipeline(lab, name));
  const connected = [refunds, dropping, ...healthy];
  const connect = async (): Promise<string[]> => {
    // One at a time, since each new connector has the workers rebalance.
    for (const pipeline of connected) await pipeline.create();
    await Promise.all(healthy.map((pipeline) => pipeline.deliver(orders(16))));
    await refunds.produce(batchOfThree(UNPARSABLE));
    await refunds.waitForTask("FAILED");
    return (await refuseOneBatch(dropping)).batch.map(({ id }) => id);
  };
  const now = new Date();
  const [sales, dropped] = await Promise.all([shortRevenue(lab, Math.floor(now.getTime() / 1000)), connect()]);
  for (const node of lab.nodes) await node.flushLogs();
  const remove = async (): Promise<void> => {
    for (const { names } of connected) await lab.connect.remove(names.connector);
    await sales.remove();
  };
  return { refunds, orders: dropping, dropped, sales, salesDay: now.toISOString().slice(0, 10), healthy, remove };
}

/** For a lab that has other pipelines too. */
export function onlyOf({ refunds, orders, sales, healthy }: Estate): object {
  const own = [...[refunds, orders, ...healthy].map(({ names }) => names.connector), `${sales.names.database}.queue`];
  return { discover: { except: [`(?!${own.join("|")}).*`] } };
}

/** It names no pipeline, and covers every connector and Kafka table of the lab. */
export function discoveringConfig(
  { endpoints: { kafka, connect, clickhouse } }: Pick<Lab, "endpoints">,
  changes: object = {},
): string {
  const { url, cluster, reader } = clickhouse;
  return stringify({
    connections: {
      events: { kind: "kafka", brokers: kafka.brokers },
      workers: { kind: "connect", url: connect.url },
      warehouse: { kind: "clickhouse", url, cluster, ...reader },
    },
    defaults: {
      kafka: { connection: "events" },
      consumer: { connection: "workers" },
      sink: { connection: "warehouse" },
      identity: { field: "id", column: "id" },
      eventTime: { field: "ts", column: "ts" },
    },
    discover: true,
    ...changes,
  });
}
