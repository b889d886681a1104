import { bystanders, order, type Order } from "../harness/orders";
import type { Pipeline, Produced, TimeWindow } from "../harness/pipeline";
import { absentAs } from "../harness/relabel";
import { allClear, bothWays } from "../harness/safeguard-cases";
import type { Case, Scenario } from "../harness/scenario";
import { observeFates, type Fate } from "../harness/truth";

const TRANSFORMS = "org.apache.kafka.connect.transforms";

/** Sends marked orders at the start, in the middle and at the end of a batch, and as a whole one. */
async function sendMarked(
  pipeline: Pipeline,
  mark: Pick<Order, "headers" | "fields">,
): Promise<{ window: TimeWindow; fates: Fate[] }> {
  const marked: Produced[] = [];
  const window = await pipeline.window(async () => {
    await pipeline.deliver(bystanders());
    const mixed = [true, false, true, true, false, true].map((isMarked) => order(2, isMarked ? mark : {}));
    const sent = await pipeline.deliver([...mixed, order(5, mark), order(5, mark)]);
    marked.push(...sent.filter(({ headers, fields }) => headers ?? fields));
  });
  return { window, fates: absentAs("byDesign", marked, await observeFates(pipeline, window)) };
}

export const filtered: Scenario = {
  name: "filtered",
  summary: "A Filter transform drops the records that carry a header",
  async stage(bench) {
    const pipeline = await bench.pipeline({
      connector: {
        transforms: "dropProbes",
        "transforms.dropProbes.type": `${TRANSFORMS}.Filter`,
        "transforms.dropProbes.predicate": "isProbe",
        predicates: "isProbe",
        "predicates.isProbe.type": `${TRANSFORMS}.predicates.HasHeaderKey`,
        "predicates.isProbe.name": "probe",
      },
    });
    const { window, fates } = await sendMarked(pipeline, { headers: { probe: "1" } });
    const expected = allClear(pipeline, fates, [{ stage: "connector", rule: "connector.filtered" }]);
    return { pipeline, window, cases: bothWays(expected) };
  },
};

export const filteredView: Scenario = {
  name: "filtered-view",
  summary: "A materialized view's WHERE leaves records out",
  async stage(bench) {
    const pipeline = await bench.pipeline({ viewFilter: "customer != 'probe'" });
    const { window, fates } = await sendMarked(pipeline, { fields: { customer: "probe" } });
    const evaluated = allClear(pipeline, fates, [
      { stage: "hop-1", rule: "hop.left-out", phrases: ["customer != 'probe'"] },
    ]);
    const declared = allClear(pipeline, fates, [{ stage: "connector", rule: "connector.filtered" }]);
    const skips = [{ field: "customer", values: ["probe"] }];
    const cases: [Case, ...Case[]] = [
      ...bothWays(evaluated),
      ...bothWays(declared, declared, { skips }).map((one) => ({ ...one, name: `${one.name}-skips` })),
    ];
    return { pipeline, window, cases };
  },
};
