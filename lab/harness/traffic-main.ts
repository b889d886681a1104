import { setTimeout as sleep } from "node:timers/promises";
import { withLab } from "./connections";
import { encodeOrder, orders, PARTITIONS } from "./orders";

// It ends by itself, so that a forgotten scenario does not load the machine for ever.
const DURATION_MS = 10 * 60_000;
const PACE_MS = 1000;

const topic = process.argv[2];
if (topic === undefined) throw new Error("Usage: traffic-main.ts TOPIC");

await withLab(async ({ producer }) => {
  const endMs = Date.now() + DURATION_MS;
  while (Date.now() < endMs) {
    const messages = orders(PARTITIONS).map((order) => ({
      partition: order.partition,
      key: order.id,
      value: encodeOrder(order, Date.now()),
    }));
    await producer.send({ topic, messages });
    await sleep(PACE_MS);
  }
});
