import { expectation, type Verdict } from "../harness/expectation";
import { orders, PARTITIONS } from "../harness/orders";
import type { Pipeline, Produced, TimeWindow } from "../harness/pipeline";
import { refuseOneBatch } from "../harness/refused-batch";
import { bothWays } from "../harness/safeguard-cases";
import type { Bench, Case, Scenario, Staged } from "../harness/scenario";
import { confirmFates, observeFates, reclassify } from "../harness/truth";
import { startBrokenConnect, type BrokenConnect } from "../services/broken-connect";
import { killService } from "../services/processes";

const REMEDIES: Record<keyof BrokenConnect, string | RegExp> = {
  refuses: "Check that it is up, and check the port",
  hangs: "callTimeout",
  rebalances: "rebalancing",
};

/** The sink runs on. Only Rowtrace's config leads to addresses that fail. */
async function cutOffFromConnect(
  bench: Bench,
  { pipeline, window, lost }: { pipeline: Pipeline; window: TimeWindow; lost: Produced[] },
  verdict: Verdict,
): Promise<Staged> {
  const fates = await observeFates(pipeline, window);
  confirmFates(fates, { lost });
  const service = `broken-${pipeline.names.topic}`;
  bench.onCleanup(() => killService(service));
  const urls = await startBrokenConnect(service);

  const casesOf = (way: keyof BrokenConnect): [Case, Case] => {
    const findings = [{ stage: "connector", rule: "connector.unreadable", phrases: [REMEDIES[way]] }];
    const expected = expectation(pipeline, fates, { ...verdict, findings });
    const limits = way === "hangs" ? { callTimeout: "8s" } : undefined;
    const [first, second] = bothWays(expected, expected, { connectUrl: urls[way], limits, dlq: "none" });
    return [
      { ...first, name: `${way}-${first.name}` },
      { ...second, name: `${way}-${second.name}` },
    ];
  };
  // Unless the config says that there is no dead-letter topic, what the table lacks may be in one.
  const unsure: Case = {
    name: "dead-letter-topic-unknown",
    variant: { identity: true, connectUrl: urls.refuses },
    expected: expectation(pipeline, reclassify(fates, lost, "unknown"), {
      ...verdict,
      ...(lost.length > 0 && { outcome: "cannot-tell", blamed: null }),
    }),
  };
  return { pipeline, window, cases: [...casesOf("refuses"), ...casesOf("hangs"), ...casesOf("rebalances"), unsure] };
}

export const connectDown: Scenario = {
  name: "connect-down",
  summary: "Connect's REST interface refuses, hangs or answers 409, and every row is written",
  async stage(bench) {
    const pipeline = await bench.pipeline();
    const window = await pipeline.window(async () => {
      await pipeline.deliver(orders(2 * PARTITIONS));
    });
    const verdict: Verdict = { outcome: "all-accounted-for", blamed: null, stages: { connector: "unknown" } };
    return cutOffFromConnect(bench, { pipeline, window, lost: [] }, verdict);
  },
};

export const connectDownDrop: Scenario = {
  name: "connect-down-drop",
  summary: "silent-drop, while Connect's REST interface refuses, hangs or answers 409",
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: { "errors.tolerance": "all" } });
    const { window, batch } = await refuseOneBatch(pipeline);
    return cutOffFromConnect(
      bench,
      { pipeline, window, lost: batch },
      { outcome: "rows-missing", blamed: "insert", stages: { connector: "unknown" } },
    );
  },
};
