// @module-tag long
import { describe, expect, test } from "vitest";
import { order, replayOf, UNPARSABLE, type Order } from "@/lab";
import { Bench } from "./support/bench";
import { countsOf, runOn } from "./support/run";

const bench = new Bench({ oneNode: true });

const spoiled = (partition: number, fields: Record<string, unknown>): Order[] => [
  order(partition),
  order(partition, { fields }),
];

describe.each([
  ["on", "trace"],
  ["off", "query_log"],
])("with context headers %s", (headers, takenFrom) => {
  test("dead letters are grouped by cause and batch, and each listed id has its journey", async () => {
    const connector = { "errors.deadletterqueue.context.headers.enable": String(headers === "on") };
    const pipeline = await bench.pipeline(`triage-${headers}`, { deadLetters: true, connector });
    const [good, dead, mended] = [order(0), spoiled(1, UNPARSABLE), spoiled(2, { quantity: "many" })];
    const window = await pipeline.window(async () => {
      await pipeline.deliver([good, ...dead, ...mended, ...spoiled(3, { ts: "soon" })]);
    });
    await pipeline.deliver(pipeline.produced.filter(({ id }) => id === mended[0]?.id).map(replayOf));
    const neverSent = order(0).id;

    const run = await runOn({ pipeline, window }, { claim: { ids: [good.id, dead[0]?.id, neverSent].join("\n") } });

    expect(countsOf(run)).toEqual({ total: 8, present: 2, deadLettered: 5, neverProduced: 1 });
    const batch = (partition: number, column: string, alreadyInTable = 0) => ({
      ...{ partition, firstOffset: "5", lastOffset: "6", records: 2, alreadyInTable },
      suspects: [{ partition, offset: "6", column, certainty: "inferred" }],
    });
    expect(run.triage).toMatchObject({
      records: 6,
      alreadyInTable: 1,
      causes: [
        { takenFrom, records: 4, batchCount: 2, batches: [batch(1, "quantity"), batch(2, "quantity", 1)] },
        { takenFrom, records: 2, batchCount: 1, batches: [batch(3, "ts")] },
      ],
    });
    expect(run.plan?.warnings[0]?.summary).toBe("Do not replay 1 record in both the dead-letter topic and the table");

    const { topic } = pipeline.names;
    const day = window.from.slice(0, 10).replaceAll("-", "");
    expect(run.journeys).toMatchObject([
      {
        id: good.id,
        bucket: "present",
        lastStage: "partition",
        kafka: { partition: 0, offset: "5" },
        batch: `${topic}-0-5-5`,
        deadLetter: null,
        tablePartitions: [day],
      },
      {
        bucket: "deadLettered",
        lastStage: "connector",
        kafka: { partition: 1, offset: "5" },
        batch: `${topic}-1-5-6`,
        deadLetter: { partition: 0 },
        rows: 0,
      },
      { id: neverSent, bucket: "neverProduced", lastStage: "upstream", kafka: null, batch: null },
    ]);
  });
});

test("a dead letter that outlives its original still shows whether it was replayed", async () => {
  const incident = await bench.refusedBatch("outlived", { deadLetters: true });
  const { pipeline, batch } = incident;
  const [replayed] = batch;
  await pipeline.deliver([{ partition: 2, id: replayed?.id ?? "", eventTimeMs: replayed?.eventTimeMs }]);
  const offset = String((batch.at(-1)?.offset ?? 0n) + 1n);
  await bench.lab.admin.deleteTopicRecords({ topic: pipeline.names.topic, partitions: [{ partition: 2, offset }] });

  const run = await runOn(incident);

  expect(run.accounting).toMatchObject({ deadLettered: 2, lost: 0, unknown: 0, duplicates: 0 });
  expect(run.plan?.ranges).toMatchObject([{ firstOffset: "6", lastOffset: "7", source: "dead-letter-topic" }]);
});
