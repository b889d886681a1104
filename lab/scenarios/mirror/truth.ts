import assert from "node:assert/strict";
import fs from "node:fs";
import { z } from "zod";
import type { Expectation } from "../../harness/expectation";
import { PARTITIONS } from "../../harness/orders";
import type { Pipeline, TimeWindow } from "../../harness/pipeline";
import type { Case } from "../../harness/scenario";
import type { Fate } from "../../harness/truth";
import { labPath } from "../../paths";
import type { Config } from "./configs";
import type { Flow } from "./flow";

export interface Group {
  name: string;
  /** On the source. */
  commits: Map<number, bigint>;
}

/** A group that has stopped partway: it has read `depth` records of partition 0, and one more of each next one. */
export async function idleGroup({ lab, names }: Pipeline, depth: number): Promise<Group> {
  const commits = new Map(Array.from({ length: PARTITIONS }, (_, index) => [index, BigInt(depth + index)]));
  const name = `billing-${names.topic}`;
  const partitions = [...commits].map(([partition, offset]) => ({ partition, offset: String(offset) }));
  await lab.admin.setOffsets({ groupId: name, topic: names.topic, partitions });
  return { name, commits };
}

export async function sinkGroup(pipeline: Pipeline): Promise<Group> {
  return { name: pipeline.names.group, commits: await pipeline.committedOffsets() };
}

/** The window's records by whether the target has their keys. */
export async function crossingFates(flow: Flow, { from, to }: TimeWindow): Promise<Fate[]> {
  const { produced } = flow.pipeline;
  const landed = await flow.landed();
  assert.ok(
    produced.every(({ id, offset }) => landed.get(id) !== offset),
    "A copy has its original's offset.",
  );
  const lastCopied = (partition: number): bigint =>
    produced.findLast((record) => record.partition === partition && landed.has(record.id))?.offset ?? -1n;
  return produced
    .filter(({ timestampMs }) => timestampMs >= Date.parse(from) && timestampMs < Date.parse(to))
    .map((record) => {
      const absent = record.offset < lastCopied(record.partition) ? "lost" : "pending";
      return { record, rows: [], bucket: landed.has(record.id) ? "present" : absent };
    });
}

/** What a group would get again and never get, from `resume` on the target, or with null under either reset policy. */
export function effectOf(
  flow: Flow,
  landed: Map<string, bigint>,
  at: { partition: number; committed: bigint; resume: bigint | null },
): { reread: number; skipped: number } {
  const effect = { reread: 0, skipped: 0 };
  for (const { id, partition, offset } of flow.pipeline.produced) {
    const copy = landed.get(id);
    if (partition !== at.partition || copy === undefined) continue;
    if (offset < at.committed && (at.resume === null || copy >= at.resume)) effect.reread++;
    if (offset >= at.committed && (at.resume === null || copy < at.resume)) effect.skipped++;
  }
  return effect;
}

const rowSchema = z.looseObject({ partition: z.number(), resumeOffset: z.string().nullable() });
const resultSchema = z.object({
  verdict: z.object({ headline: z.string() }),
  failover: z
    .object({
      answer: z.string(),
      uncopied: z.array(z.unknown()),
      groups: z.array(z.object({ group: z.string(), partitions: z.array(rowSchema) })),
    })
    .optional(),
});

export interface FailoverTruth {
  answer: "safe" | "unsafe";
  groups: Group[];
}

async function checkFailover(flow: Flow, truth: FailoverTruth | null, before: Map<number, bigint>[], file: string) {
  const { failover } = resultSchema.parse(JSON.parse(fs.readFileSync(file, "utf8")));
  if (!truth || !failover) {
    assert.equal(failover?.answer, truth?.answer, "failover");
    return;
  }
  assert.equal(failover.answer, truth.answer);
  assert.deepEqual(failover.groups.map(({ group }) => group).sort(), truth.groups.map(({ name }) => name).sort());
  const landed = await flow.landed();
  const waiting = flow.pipeline.produced.filter(({ id }) => !landed.has(id));
  const uncopied = Array.from({ length: PARTITIONS }, (_, partition) => {
    return { partition, records: waiting.filter((record) => record.partition === partition).length, exact: true };
  });
  assert.deepEqual(failover.uncopied, uncopied);

  for (const [index, { name, commits }] of truth.groups.entries()) {
    const rows: z.infer<typeof rowSchema>[] = failover.groups.find(({ group }) => group === name)?.partitions ?? [];
    const after = await flow.commitsOnTarget(name);
    const expected = [...commits]
      .sort(([a], [b]) => a - b)
      .map(([partition, committed]) => {
        // The mirror may move the group on during the run, so any offset that it had meanwhile is right.
        const [least, most] = [before[index]?.get(partition), after.get(partition)];
        const said = BigInt(rows.find((row) => row.partition === partition)?.resumeOffset ?? -1);
        const resume = least === undefined || most === undefined ? null : said >= least && said <= most ? said : most;
        const start = {
          resume: resume === null ? "reset" : "group",
          resumeOffset: resume === null ? null : String(resume),
        };
        const effect = effectOf(flow, landed, { partition, committed, resume });
        return { partition, committed: String(committed), ...start, ...effect, missing: 0, exact: true };
      });
    assert.deepEqual(rows, expected);
  }
}

/** A case whose `failover` is audited too. Null where the run must not have one. */
export async function mirrorCase(
  name: string,
  flow: Flow,
  config: Config,
  expected: Expectation,
  truth: FailoverTruth | null,
): Promise<Case> {
  const before = await Promise.all((truth?.groups ?? []).map((group) => flow.commitsOnTarget(group.name)));
  const file = labPath("scenarios", flow.pipeline.names.topic, name, "result.json");
  const audit = (): Promise<string[]> =>
    checkFailover(flow, truth, before, file).then(
      () => [],
      (error: unknown) => [`failover: ${error instanceof Error ? error.message : String(error)}`],
    );
  return { name, variant: { identity: true }, config, expected, audit };
}
