import assert from "node:assert/strict";
import type { Case, Scenario } from "../../harness/scenario";
import type { SearchEngine } from "../../services/search-engines";
import { auditAdapterOnlyRead } from "./audits";
import { altered, deleted, inserted, updated, work, works } from "./changes";
import { CanalPipeline } from "./pipeline";
import { confirmCounts, observeRows, rowExpectation } from "./truth";

const ADAPTER = { fields: { title: "name" } };

/** A failure that was put right before the window. It is still in the log, and must not count against the window. */
async function failAndRecover(pipeline: CanalPipeline): Promise<void> {
  await pipeline.deliver(0, [inserted([work(900, { studentJson: '{"name":"student 900"}' })])]);
  await pipeline.adapter.stop();
  await pipeline.adapter.start({ ...ADAPTER, objFields: ["studentJson"] });
}

/** All changes of one row go to one partition, as canal's hash of the primary key sends them. */
async function everyKindOfChange(pipeline: CanalPipeline): Promise<void> {
  await pipeline.deliver(0, [
    inserted(works(100, 150)),
    inserted([work(250, { studentJson: '{"name":"student 250"}' })]),
    altered("ALTER TABLE works ADD INDEX by_status (status)"),
    updated(works(100, 10), { status: "published", score: "7" }),
    updated([work(1)], { title: "renamed" }),
    deleted(works(2, 2)),
  ]);
  await pipeline.deliver(1, [
    inserted(works(300, 4)),
    updated([work(300)], { score: "1" }),
    updated([work(300, { score: "1" })], { score: "2" }),
    updated([work(301)], { status: "withdrawn" }),
    deleted([work(301, { status: "withdrawn" })]),
    updated([work(302)], { status: null }),
  ]);
  await pipeline.deliver(2, [
    deleted([work(11)]),
    inserted([work(11, { title: "second try" })]),
    { ...inserted(works(5000, 3)), table: "audit_trail" },
    inserted(works(400, 20)),
  ]);
}

export const canalHealthy = (engine: SearchEngine): Scenario<CanalPipeline> => ({
  name: "canal-healthy",
  summary: "Inserts, updates, deletes and DDL all reach an index that has not been refreshed",
  async stage(bench) {
    const options = { engine, adapter: ADAPTER, indexSettings: { refresh_interval: -1 } };
    const pipeline = await CanalPipeline.create(bench, "canal-healthy", options);
    await failAndRecover(pipeline);
    await pipeline.deliver(0, [inserted(works(1, 3))]);
    await pipeline.deliver(2, [inserted([work(11)])]);
    const window = await pipeline.window(() => everyKindOfChange(pipeline));
    const fates = await observeRows(pipeline, window);
    confirmCounts(fates, { present: 188, byDesign: 10 });
    const searchable = (): Promise<number> => pipeline.search.count(pipeline.index);
    assert.equal(await searchable(), 0, "The index was refreshed.");

    const expected = rowExpectation(pipeline, fates, {
      outcome: "all-accounted-for",
      blamed: null,
      stages: { consumer: "ok", offsets: "ok", index: "ok" },
    });
    const audit = async (): Promise<string[]> => [
      ...auditAdapterOnlyRead(pipeline),
      ...((await searchable()) === 0 ? [] : ["the investigation refreshed the index"]),
    ];
    const caseOf = (name: string, status: boolean, flags: string[] = []): Case => ({
      name,
      variant: { identity: true },
      config: pipeline.config({ status }),
      flags,
      expected,
      audit,
    });
    const withLog = caseOf("log", true, ["--adapter-log", pipeline.adapter.logFile]);
    return { pipeline, window, cases: [caseOf("no-log", true), caseOf("no-status", false), withLog] };
  },
});
