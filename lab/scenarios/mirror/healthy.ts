import { expectation } from "../../harness/expectation";
import { orders, PARTITIONS } from "../../harness/orders";
import type { Scenario } from "../../harness/scenario";
import { confirmFates, observeFates } from "../../harness/truth";
import { besideSink, mirrorOnly, sinkOfCopy } from "./configs";
import { Flow } from "./flow";
import { NEEDS_STANDBY } from "./needs";
import { crossingFates, idleGroup, mirrorCase, sinkGroup } from "./truth";

export const mirrorHealthy: Scenario = {
  name: "mirror-healthy",
  summary: "MirrorMaker 2 copies the data, writes checkpoints and syncs the groups' offsets",
  needs: NEEDS_STANDBY,
  async stage(bench) {
    const pipeline = await bench.pipeline();
    const flow = await Flow.start(bench, pipeline, { heartbeats: true });
    const unprefixed = await Flow.start(bench, pipeline, { naming: "identity" });
    const window = await pipeline.window(async () => {
      await pipeline.deliver(orders(30 * PARTITIONS));
    });
    await pipeline.deliver(orders(60 * PARTITIONS));
    const [billing, sink] = [await idleGroup(pipeline, 15), await sinkGroup(pipeline)];
    for (const own of [flow, unprefixed]) await own.untilCopied();
    await flow.startCheckpoints({ groups: `${billing.name},${sink.name}`, "groups.exclude": "__.*" });
    await unprefixed.startCheckpoints({ groups: billing.name });
    const throughCopy = await sinkOfCopy(flow, pipeline.produced);
    await flow.untilSynced([billing.name, sink.name]);
    await unprefixed.untilSynced([billing.name]);

    const fates = await crossingFates(flow, window);
    for (const own of [fates, await crossingFates(unprefixed, window), await observeFates(pipeline, window)])
      confirmFates(own, {});
    const clear = { outcome: "all-accounted-for", blamed: null, stages: { mirror: "ok" } } as const;
    const findings = [{ stage: "mirror", rule: "mirror.would-reread", phrases: [/reread \d[\d,]* records/] }];
    const expected = expectation(pipeline, fates, { ...clear, findings });
    const both = { answer: "safe" as const, groups: [billing, sink] };
    const named = { groups: [billing.name] };
    const one = { ...both, groups: [billing] };
    const cases = await Promise.all([
      mirrorCase("groups-found", flow, mirrorOnly(flow), expected, both),
      mirrorCase("read-in-parts", flow, mirrorOnly(flow, named, { limits: { fullCheckRecords: 0 } }), expected, one),
      mirrorCase("identity-naming", unprefixed, mirrorOnly(unprefixed, named), expected, one),
      mirrorCase("beside-sink", flow, besideSink(flow), expectation(pipeline, fates, clear), {
        ...both,
        groups: [sink],
      }),
      mirrorCase("before-sink", flow, throughCopy, expectation(pipeline, fates, clear), null),
    ]);
    return { pipeline, window, cases };
  },
};
