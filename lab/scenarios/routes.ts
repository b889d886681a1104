import assert from "node:assert/strict";
import { expectation } from "../harness/expectation";
import { Route } from "../harness/route";
import { withAndWithoutIdentity, type Scenario } from "../harness/scenario";
import type { Bucket, Fate } from "../harness/truth";
import { isWholeServer } from "../versions";

const BY_DAY = "ENGINE = MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY id";
const SALE = "id UInt64, ts DateTime('UTC'), shop UInt32, amount UInt32";

function sales(first: number, count: number, more: (id: number) => object = () => ({})): Record<string, unknown>[] {
  const ts = Math.floor(Date.now() / 1000);
  return Array.from({ length: count }, (_, at) => first + at).map((id) => ({
    ...{ id, ts, shop: 1 + (id % 3), currency: "EUR", amount: 20 + (id % 80) },
    ...more(id),
  }));
}

/** Each record's id is its offset. */
const fatesOf = ({ produced }: Route, bucketOf: (id: number) => Bucket): Fate[] =>
  produced.map((record, id) => ({ record, bucket: bucketOf(id), rows: [] }));

const shortRevenue: Scenario<Route> = {
  name: "short-revenue",
  summary: "A rollup is low for three causes: a WHERE, a JOIN with a shop that came late, and a view that was away",
  async stage({ lab }) {
    const route = await Route.create(lab, "revenue", "revenue_by_day", [
      `CREATE TABLE $.sales_raw (${SALE}, currency String) ${BY_DAY}`,
      `CREATE TABLE $.sales (${SALE}) ${BY_DAY}`,
      `CREATE TABLE $.sales_by_region (${SALE}, region String) ${BY_DAY}`,
      "CREATE TABLE $.shops (shop UInt32, region String) ENGINE = MergeTree ORDER BY shop",
      "CREATE TABLE $.revenue_by_day (day Date, shop UInt32, orders UInt64, revenue UInt64) ENGINE = SummingMergeTree ORDER BY (day, shop)",
      "CREATE MATERIALIZED VIEW $.keep_euros TO $.sales AS SELECT id, ts, shop, amount FROM $.sales_raw WHERE currency = 'EUR'",
      "CREATE MATERIALIZED VIEW $.add_region TO $.sales_by_region AS SELECT id, ts, shop, amount, region FROM $.sales INNER JOIN $.shops USING (shop)",
      `CREATE MATERIALIZED VIEW $.sum_by_day TO $.revenue_by_day
        AS SELECT toDate(ts) AS day, shop, count() AS orders, sum(amount) AS revenue FROM $.sales_by_region GROUP BY day, shop`,
    ]);
    await route.run("INSERT INTO $.shops VALUES (1, 'north'), (2, 'south'), (3, 'west'), (5, 'east')");
    const isLowerCase = (id: number): boolean => id >= 300 && id < 312;
    const atNewShop = (id: number): boolean => id >= 500 && id < 508;
    const atShop5 = (id: number): boolean => id >= 590;
    const traits = (id: number): object =>
      isLowerCase(id) ? { currency: "eur" } : atNewShop(id) ? { shop: 4 } : atShop5(id) ? { shop: 5 } : {};
    await route.deliver("sales_raw", sales(0, 595, traits));
    await route.run("INSERT INTO $.shops VALUES (4, 'east')");
    await route.run("DETACH TABLE $.sum_by_day");
    await route.deliver("sales_raw", sales(595, 5, traits));
    await route.run("ATTACH TABLE $.sum_by_day");
    await route.untilReplicated();
    assert.equal(await route.number("SELECT sum(orders) FROM $.revenue_by_day"), 600 - 12 - 8 - 5);

    // A rollup says by how much a group is short, and not of which records.
    const fates = fatesOf(route, (id) =>
      isLowerCase(id) ? "byDesign" : atNewShop(id) ? "lost" : atShop5(id) ? "unknown" : "present",
    );
    const expected = expectation(route, fates, {
      outcome: "rows-missing",
      blamed: "hop-2",
      findings: [
        { stage: "hop-1", rule: "hop.left-out", phrases: ["leaves out 12", "currency = 'EUR'"] },
        { stage: "hop-2", rule: "hop.lost", phrases: ["sales_by_region"] },
        { stage: "hop-3", rule: "hop.rollup-short", phrases: ["revenue_by_day"] },
      ],
    });
    return {
      pipeline: route,
      window: route.window,
      cases: [{ name: "identity", variant: { identity: true }, expected }],
    };
  },
};

const engineSkipped: Scenario<Route> = {
  name: "engine-skipped",
  summary: "ClickHouse's Kafka engine skips 3 records that it cannot parse",
  async stage({ lab, onCleanup }) {
    const route = await Route.create(lab, "clicks", "clicks", [`CREATE TABLE $.clicks (${SALE}) ${BY_DAY}`]);
    // The balancer may lead to any replica.
    if (isWholeServer()) route.consumers = lab.nodes;
    await route.consume(
      SALE,
      "kafka_format = 'JSONEachRow', kafka_skip_broken_messages = 10",
      "CREATE MATERIALIZED VIEW $.store_clicks TO $.clicks AS SELECT * FROM $.queue",
    );
    onCleanup(() => route.remove());
    const isBroken = (id: number): boolean => [120, 121, 340].includes(id);
    await route.produce(sales(0, 400, (id) => (isBroken(id) ? { amount: "n/a" } : {})));
    await route.settle();
    await route.untilReplicated();
    assert.equal(await route.number("SELECT count() FROM $.clicks"), 397);

    const expected = expectation(
      route,
      fatesOf(route, (id) => (isBroken(id) ? "lost" : "present")),
      {
        outcome: "rows-missing",
        blamed: "consumer",
        findings: [{ stage: "consumer", rule: "consumer.engine-skipped" }],
      },
    );
    return { pipeline: route, window: route.window, cases: withAndWithoutIdentity(expected) };
  },
};

export const ROUTE_SCENARIOS: readonly Scenario<Route>[] = [shortRevenue, engineSkipped];
