import assert from "node:assert/strict";
import { waitFor } from "../wait";
import { insertOutcomes } from "./insert-log";
import type { Order } from "./orders";
import type { Pipeline, Produced } from "./pipeline";

const TOO_MANY_PARTS = 252;

/** Makes a table that has a part refuse more, produces one batch, and returns once the sink has tried it twice. */
export async function jamWithParts(pipeline: Pipeline, orders: Order[]): Promise<Produced[]> {
  await pipeline.lab.clickhouse.run(`ALTER TABLE ${pipeline.qualifiedTable} MODIFY SETTING parts_to_throw_insert = 1`);
  const batch = await pipeline.produce(orders);
  const refused = await waitFor(
    "the sink to retry a refused batch",
    async () => {
      const ended = (await insertOutcomes(pipeline, batch)).filter(({ exceptionCode }) => exceptionCode !== 0);
      return ended.length >= 2 && ended;
    },
    { intervalMs: 500 },
  );
  for (const attempt of refused) assert.deepEqual(attempt, { exceptionCode: TOO_MANY_PARTS, partErrors: [] });
  return batch;
}

export async function unjam({ lab, qualifiedTable }: Pipeline): Promise<void> {
  await lab.clickhouse.run(`ALTER TABLE ${qualifiedTable} RESET SETTING parts_to_throw_insert`);
}
