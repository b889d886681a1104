import { MOST_PLAN_RECORDS } from "@/lib/core/presentation";
import { distinct, groupBy, sumOf } from "@/lib/model/grouping";
import type { Plan, Triage } from "@/lib/model/plan";
import type { Diagnosis } from "@/lib/model/run";
import { listed } from "@/lib/wording/count";

type Part = Pick<Diagnosis, "plan" | "triage"> & { topic: string };

const MOST_SUSPECTS = 200;

/** Topics of one connector share its dead-letter topic. A cause stays with its topic, whose offsets its batches name. */
export function combinedTriage(parts: Part[]): Triage | null {
  const all = parts.flatMap(({ topic, triage }) => (triage ? [{ ...triage, of: topic }] : []));
  if (!all[0]) return null;
  return {
    topic: all[0].topic,
    records: sumOf(all, ({ records }) => records),
    alreadyInTable: sumOf(all, ({ alreadyInTable }) => alreadyInTable),
    complete: all.every(({ complete }) => complete),
    causes: all
      .flatMap(({ of: topic, causes }) => causes.map((cause) => ({ topic, ...cause })))
      .sort((a, b) => b.records - a.records),
    evidence: all.flatMap(({ evidence }) => evidence),
  };
}

interface Of<Item> {
  topic: string;
  item: Item;
}

const alike = <Item>(items: Of<Item>[]): Of<Item>[][] => [
  ...groupBy(items, ({ item }) => JSON.stringify(item)).values(),
];

/** The first of several that are alike, with their topics in front of its `words`. */
function named<Words extends string, Item extends Record<Words, string>>(same: Of<Item>[], words: Words): Item[] {
  const topics = listed(distinct(same.map(({ topic }) => topic)), 3);
  return same.slice(0, 1).map(({ item }) => ({ ...item, [words]: `${topics}: ${item[words]}` }));
}

/** Whatever stops the loss comes first, since the topics share their writer. Then each topic's steps follow in turn. */
export function combinedPlan(parts: Part[]): Plan | null {
  const all = parts.flatMap(({ topic, plan }) => (plan ? [{ ...plan, topic }] : []));
  const [gravest] = (["yes", "unknown", "no"] as const).flatMap((answer) =>
    all.filter(({ ongoing }) => ongoing.answer === answer),
  );
  if (!gravest) return null;
  const records = all.flatMap(({ topic, records: own }) => own.map((record) => ({ topic, ...record })));
  const steps = all.flatMap(({ topic, steps: own }) => own.map((step) => ({ topic, item: step })));
  const stops = steps.filter(({ item }) => item.kind === "stop-loss");
  const others = steps.filter(({ item }) => item.kind !== "stop-loss").map((step) => [step]);
  const warnings = all.flatMap(({ topic, warnings: own }) => own.map((item) => ({ topic, item })));
  return {
    ongoing: { ...gravest.ongoing, detail: `${gravest.topic}: ${gravest.ongoing.detail}` },
    ranges: all.flatMap(({ ranges }) => ranges),
    records: records.slice(0, MOST_PLAN_RECORDS),
    recordsComplete: records.length <= MOST_PLAN_RECORDS && all.every(({ recordsComplete }) => recordsComplete),
    suspects: all.flatMap(({ topic, suspects }) => suspects.map((one) => ({ topic, ...one }))).slice(0, MOST_SUSPECTS),
    steps: [...alike(stops), ...others].flatMap((same) => named(same, "title")),
    files: all.flatMap(({ files = [] }) => files),
    ...(all.some(({ mayMissReplay }) => mayMissReplay) && { mayMissReplay: true }),
    warnings: alike(warnings).flatMap((same) => named(same, "summary")),
  };
}
