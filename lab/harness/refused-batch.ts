import assert from "node:assert/strict";
import { loggedInserts, tokenOf } from "./insert-log";
import { batchOfThree, bystanders, orders, PARTITIONS, UNPARSABLE } from "./orders";
import type { Pipeline, Produced, TimeWindow } from "./pipeline";

/**
 * Sends 11 records through a pipeline that tolerates errors. One bad record sinks its batch of three; later records
 * flow, and the task ends up running with no lag.
 */
export async function refuseOneBatch(pipeline: Pipeline): Promise<{ window: TimeWindow; batch: Produced[] }> {
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    batch = (await pipeline.deliver([...batchOfThree(UNPARSABLE), ...bystanders()])).slice(0, 3);
  });
  await pipeline.deliver(orders(2 * PARTITIONS));
  await pipeline.waitForTask("RUNNING");

  const attempts = await loggedInserts(pipeline, tokenOf(pipeline, batch));
  assert.deepEqual(
    attempts.map(({ events, partErrors }) => ({ events, partErrors })),
    [{ events: ["QueryStart", "ExceptionWhileProcessing"], partErrors: [] }],
  );
  return { window, batch };
}
