import { readTopic } from "../clients/kafka";
import { bystanders, FAULTY_PARTITION, order, type Order } from "../harness/orders";
import type { Pipeline, Produced } from "../harness/pipeline";
import { allClear, bothWays } from "../harness/safeguard-cases";
import type { Scenario } from "../harness/scenario";
import { whileStopped } from "../harness/sink-control";
import { confirmFates, observeFates } from "../harness/truth";
import { waitFor } from "../wait";

const EAGER_COMPACTION = { "cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0" };

const version = (key: string): Order => order(FAULTY_PARTITION, { key });
const tombstone = (key: string): Order => order(FAULTY_PARTITION, { key, fields: null });

/** Returns the records that compaction took: all that a later one of their key supersedes. */
async function compact(pipeline: Pipeline): Promise<Produced[]> {
  const { lab, names, produced } = pipeline;
  const keyed = produced.filter(({ key }) => key !== undefined);
  const latest = new Set(new Map(keyed.map((record) => [record.key, record])).values());
  await waitFor(
    "the log cleaner",
    async () => {
      // The cleaner leaves the active segment alone, and only a new record rolls it.
      await pipeline.produce([order(FAULTY_PARTITION)]);
      const held = new Set(
        (await readTopic(lab.kafka, lab.admin, names.topic)).map((m) => `${String(m.key)}@${m.offset}`),
      );
      return keyed.every((record) => held.has(`${record.key ?? ""}@${record.offset}`) === latest.has(record));
    },
    { intervalMs: 1000 },
  );
  return keyed.filter((record) => !latest.has(record));
}

export const compacted: Scenario = {
  name: "compacted",
  summary: "Compaction leaves holes, before the sink reads and after; tombstones make no row",
  async stage(bench) {
    const pipeline = await bench.pipeline({ topicConfig: EAGER_COMPACTION });
    const tombstones: Produced[] = [];
    const window = await pipeline.window(async () => {
      await pipeline.deliver([...["kept", "written-then-replaced", "kept-too"].map(version), ...bystanders()]);
      await whileStopped(pipeline, async () => {
        const unread = await pipeline.produce([
          ...["never-read", "written-then-replaced", "deleted", "never-read"].map(version),
          tombstone("deleted"),
          version("deleted-too"),
          tombstone("deleted-too"),
          version("never-read"),
        ]);
        tombstones.push(...unread.filter(({ fields }) => fields === null));
        pipeline.forget(await compact(pipeline));
      });
      await pipeline.settle();
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { byDesign: tombstones });
    return { pipeline, window, cases: bothWays(allClear(pipeline, fates)) };
  },
};
