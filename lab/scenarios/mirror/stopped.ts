import { expectation } from "../../harness/expectation";
import { order, orders, PARTITIONS } from "../../harness/orders";
import type { Produced } from "../../harness/pipeline";
import type { Scenario } from "../../harness/scenario";
import { confirmFates, observeFates } from "../../harness/truth";
import { waitFor } from "../../wait";
import { besideSink, mirrorOnly, sinkOfCopy } from "./configs";
import { Flow } from "./flow";
import { NEEDS_STANDBY } from "./needs";
import { crossingFates, idleGroup, mirrorCase, sinkGroup, type Group } from "./truth";

export const mirrorStopped: Scenario = {
  name: "mirror-stopped",
  summary: "The mirror is down while the source grows, and the target's offsets are still the higher ones",
  needs: NEEDS_STANDBY,
  async stage(bench) {
    const pipeline = await bench.pipeline();
    const flow = await Flow.start(bench, pipeline, { heartbeats: true });
    const heartbeats = `${flow.sourceAlias}.heartbeats`;
    let waiting: Produced[] = [];
    const groups: Group[] = [];
    const window = await pipeline.window(async () => {
      await pipeline.deliver(orders(10 * PARTITIONS));
      groups.push(await idleGroup(pipeline, 6));
      await flow.untilCopied();
      const names = [...groups.map(({ name }) => name), pipeline.names.group];
      await flow.startCheckpoints({ groups: names.join(), "groups.exclude": "__.*" });
      await flow.untilSynced(names);
      await flow.untilTargetHas(heartbeats);
      await waitFor("heartbeats to cross", async () => (await flow.countOnTarget(heartbeats)) > 2);
      await flow.stopCopying();
      waiting = await pipeline.deliver([0, 2, 2, 2, 5, 5, 7, 7, 7, 7, 7].map((partition) => order(partition)));
    });
    const throughCopy = await sinkOfCopy(flow, pipeline.produced.slice(0, -waiting.length));

    const [fates, inTable] = [await crossingFates(flow, window), await observeFates(pipeline, window)];
    confirmFates(fates, { pending: waiting });
    confirmFates(inTable, {});
    const findings = [{ stage: "mirror", rule: "mirror.stopped", phrases: ["11 records", "last heartbeat"] }];
    const delayed = expectation(pipeline, fates, { outcome: "delayed", blamed: "mirror", findings });
    const written = expectation(pipeline, inTable, { outcome: "stage-failing", blamed: "mirror", findings });
    const named = mirrorOnly(flow, { groups: groups.map(({ name }) => name) }, { limits: { fullCheckRecords: 0 } });
    const cases = await Promise.all([
      mirrorCase("mirror-only", flow, named, delayed, { answer: "unsafe", groups }),
      mirrorCase("beside-sink", flow, besideSink(flow), written, {
        answer: "unsafe",
        groups: [await sinkGroup(pipeline)],
      }),
      mirrorCase("before-sink", flow, throughCopy, delayed, null),
    ]);
    return { pipeline, window, cases };
  },
};
