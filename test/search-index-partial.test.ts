// @module-tag long
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { inserted, work, works } from "@/lab/scenarios/canal/changes";
import { SEARCH_ENGINES } from "@/lab/services/search-engines";
import { succeeds, waitFor } from "@/lab/wait";
import { unpassed } from "./support/doctor";
import { countsOf } from "./support/run";
import { AppliedRows, CanalBench, expectUnknown, relayTo, runOn, SECRETS, wordsOf } from "./support/search-index";

const bench = new CanalBench();

describe.each(SEARCH_ENGINES)("rows of which $title shows only a part", (engine) => {
  let subject: AppliedRows;
  beforeAll(async () => {
    subject = await AppliedRows.create(bench, engine);
  });

  test("cannot be checked against a shard that is on no node", async () => {
    const index = `${subject.canal.index}_red`;
    const settings = { "routing.allocation.require._name": "nowhere" };
    await subject.canal.search.request("PUT", `/${index}?wait_for_active_shards=0`, { settings });
    try {
      expectUnknown(await subject.against(index), "no_shard_available_action_exception");
    } finally {
      await subject.canal.search.request("DELETE", `/${index}`);
    }
  });

  test("cannot be checked against an index that lacks one of its shards", async () => {
    const { search } = subject.canal;
    const index = `${subject.canal.index}_half`;
    // One node takes only one of the two.
    const settings = { number_of_shards: 2, number_of_replicas: 0, "routing.allocation.total_shards_per_node": 1 };
    await search.request("PUT", `/${index}?wait_for_active_shards=0`, { settings });
    onTestFinished(() => search.request("DELETE", `/${index}`));
    await waitFor("one shard to start", async () => {
      const shards = await search.request<{ state: string }[]>("GET", `/_cat/shards/${index}?format=json`);
      return shards.some(({ state }) => state === "STARTED");
    });
    const run = await subject.against(index);
    expectUnknown(run, "only part of an answer: 1 of 2 shards");
    expect(wordsOf(run)).toContain("_cat/shards");
    expect(unpassed(await subject.doctor({ sink: { connection: "search", index } }))).toMatchObject({
      "index.search": "problem",
      "index.size": "problem",
    });
  });

  test.each([{ filter: { term: { status: "none" } } }, { routing: "class" }])(
    "cannot be checked through an alias with %j",
    async (limit) => {
      const alias = `${subject.canal.index}_${Object.keys(limit).join()}`;
      await subject.copy({ settings: { number_of_shards: 2, number_of_replicas: 0 }, aliases: { [alias]: limit } });
      expectUnknown(await subject.against(alias), "Put the index behind the alias");
      expect(unpassed(await subject.doctor({ sink: { connection: "search", index: alias } }))).toMatchObject({
        "index.mapping": "problem",
      });
    },
  );

  test("cannot be checked against routed documents that are not refreshed", async () => {
    const settings = { number_of_shards: 2, number_of_replicas: 0, refresh_interval: -1 };
    expectUnknown(
      await subject.against(await subject.copy({ settings }, (_id) => ({ _id, routing: "class" }))),
      "routes documents",
    );
  });

  test("cannot be checked where a routed document comes after hundreds of absent ones", async () => {
    const canal = await bench.canal("index-late-routing", { engine });
    const window = await canal.window(() => canal.deliver(1, [inserted(works(1001, 520))]));
    const index = await subject.emptyIndex({ number_of_shards: 2 });
    const write = (_id: string, routing?: string): object[] => [
      { index: { _index: index, _id, routing } },
      work(Number(_id)),
    ];
    // The values 1 and 4 lead to different shards, and the delete takes the copy that a look-up would find.
    await canal.search.bulk([
      write("1001"),
      write("1520", "1"),
      write("1520", "4"),
      [{ delete: { _index: index, _id: "1520" } }],
    ]);
    await canal.search.request("POST", `/${index}/_refresh`);
    const run = await runOn({ canal, window }, { pipeline: { sink: { connection: "search", index } } });
    expectUnknown(run, "routes documents");
  });

  const tripped = { reason: { type: "circuit_breaking_exception", reason: SECRETS.misfit } };
  const oneFailed = { _shards: { total: 2, successful: 1, failed: 1, failures: [tripped] } };
  test.each([
    ["_search", { timed_out: true }, "search.default_search_timeout"],
    ["_search", { terminated_early: true }, "terminate_after"],
    ["_search", oneFailed, "1 of 2 shards failed, with `circuit_breaking_exception`"],
    ["_search", { _shards: { total: 0, successful: 0, failed: 0 } }, "no shard was asked"],
    ["_search", { _clusters: { total: 2, successful: 1, skipped: 1 } }, "1 of 2 clusters"],
    ["_search", { _shards: null }, "something other than the JSON"],
    ["_stats", oneFailed, "1 of 2 shards failed"],
    ["_stats", { indices: {} }, "0 of 1 shard answered"],
    ["_mget", { docs: [] }, "left out 6 of 6 ids"],
  ])("are not lost to an answer of %s with %j", async (endpoint, partial, words) => {
    const url = await relayTo(subject.canal, (answer, request) =>
      request.url?.includes(`/${endpoint}`) ? { ...answer, ...partial } : answer,
    );
    const run = await subject.against(await subject.emptyIndex(), { url });
    expectUnknown(run, words);
    expect(JSON.stringify(run)).not.toContain(SECRETS.misfit);
  });

  test("are lost in an index that is empty, though its replicas are on no node", async () => {
    const index = await subject.emptyIndex({ number_of_shards: 2, number_of_replicas: 1 });
    await waitFor("both primaries", () =>
      succeeds(subject.canal.search.request("GET", `/_cluster/health/${index}?wait_for_status=yellow`)),
    );
    expect(countsOf(await subject.against(index))).toEqual({ total: 8, lost: 6, byDesign: 2 });
  });
});
