import assert from "node:assert/strict";
import { expectation, type Expectation } from "../../harness/expectation";
import { orders, PARTITIONS } from "../../harness/orders";
import type { Scenario } from "../../harness/scenario";
import { confirmFates, observeFates } from "../../harness/truth";
import { besideSink, mirrorOnly } from "./configs";
import { Flow } from "./flow";
import { NEEDS_STANDBY } from "./needs";
import { crossingFates, idleGroup, mirrorCase, sinkGroup, type Group } from "./truth";

export const mirrorNoCheckpoints: Scenario = {
  name: "mirror-no-checkpoints",
  summary: "The data crosses, the checkpoint topic stays empty, and the groups are absent on the target",
  needs: NEEDS_STANDBY,
  async stage(bench) {
    const pipeline = await bench.pipeline();
    const flow = await Flow.start(bench, pipeline);
    const window = await pipeline.window(async () => {
      await pipeline.deliver(orders(30 * PARTITIONS));
    });
    const [billing, sink] = [await idleGroup(pipeline, 20), await sinkGroup(pipeline)];
    await flow.untilCopied();
    // One group is not listed. The other is, and the default `groups.exclude` leaves it out all the same.
    await flow.startCheckpoints({ groups: sink.name });
    await flow.untilTargetHas(flow.checkpoints);

    const fates = await crossingFates(flow, window);
    for (const own of [fates, await observeFates(pipeline, window)]) confirmFates(own, {});
    assert.equal(await flow.countOnTarget(flow.checkpoints), 0, "A checkpoint was written.");
    for (const { name } of [billing, sink]) assert.equal((await flow.commitsOnTarget(name)).size, 0);

    const all = pipeline.produced.length;
    const expectedFor = ({ commits }: Group, firstCause: RegExp): Expectation => {
      const read = Number([...commits.values()].reduce((sum, offset) => sum + offset, 0n));
      const phrases = [
        `\`${flow.copy}\` has ${all} records`,
        `\`${flow.checkpoints}\` is empty`,
        "absent on the target",
        `\`earliest\` would redo ${read} records`,
        `\`latest\` would skip ${read === all ? "no" : all - read} records`,
        firstCause,
      ];
      const findings = [{ stage: "mirror", rule: "mirror.no-checkpoints", phrases }];
      return expectation(pipeline, fates, { outcome: "stage-failing", blamed: "mirror", findings });
    };
    const unlisted = expectedFor(billing, /Likely causes: (?![^]*connect-\.\*)[^]*`groups`/);
    const excluded = expectedFor(sink, /Likely causes: [^;]*`connect-\.\*`/);
    const cases = await Promise.all([
      mirrorCase("plain-group", flow, mirrorOnly(flow, { groups: [billing.name] }), unlisted, {
        answer: "unsafe",
        groups: [billing],
      }),
      mirrorCase("connect-group", flow, besideSink(flow), excluded, { answer: "unsafe", groups: [sink] }),
    ]);
    return { pipeline, window, cases };
  },
};
