import { batchOf, offsetRangeOf } from "../harness/batches";
import { expectation, withNeverProduced } from "../harness/expectation";
import { DAY_MS, orders, PARTITIONS, UNPARSABLE, utcDayId } from "../harness/orders";
import { sendOversized, SMALL_MESSAGES } from "../harness/oversized";
import type { Produced } from "../harness/pipeline";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";

export const threeCauses: Scenario = {
  name: "three-causes",
  summary: "One window with 3 dead letters, 4 rows in the next day's partition and 2 ids that were never produced",
  async stage(bench) {
    const yesterdayMs = (Math.floor(Date.now() / DAY_MS) - 1) * DAY_MS;
    // Noon in UTC is the same day in Shanghai, and 18:00 is the next.
    const [noonMs, eveningMs] = [yesterdayMs + DAY_MS / 2, yesterdayMs + (DAY_MS * 3) / 4];
    const pipeline = await bench.pipeline({
      deadLetters: true,
      topicConfig: SMALL_MESSAGES,
      columnTimezone: "Asia/Shanghai",
      eventTime: () => noonMs,
    });
    let deadLettered: Produced[] = [];
    let misplaced: Produced[] = [];
    let refused: string[] = [];
    const window = await pipeline.window(async () => {
      deadLettered = await pipeline.deliver(batchOf(3, { 1: UNPARSABLE }));
      misplaced = await pipeline.produce(orders(4, eveningMs));
      refused = await sendOversized(pipeline, 2);
      await pipeline.deliver(orders(2 * PARTITIONS));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { deadLettered, misplaced });

    const days = [utcDayId(yesterdayMs), utcDayId(yesterdayMs + DAY_MS)];
    const inKafka = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "upstream",
      stages: { kafka: "only-one-replica", connector: "failing", offsets: "ok", partition: "failing" },
      findings: [
        { stage: "upstream", rule: "upstream.short", phrases: refused },
        { stage: "connector", rule: "connector.dead-lettered", phrases: [offsetRangeOf(deadLettered)] },
        { stage: "partition", rule: "partition.misplaced", phrases: days },
      ],
    });
    const upstream = { ids: [...fates.map(({ record }) => record.id), ...refused].sort() };
    const expected = withNeverProduced(inKafka, refused.length);
    return { pipeline, window, cases: [{ name: "ids", variant: { identity: true }, upstream, expected }] };
  },
};
