// @module-tag long
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import type { TimeWindow } from "@/lab";
import { deleted, inserted, updated, work, works, WORKS_MAPPING } from "@/lab/scenarios/canal/changes";
import { CanalPipeline, type CanalOptions } from "@/lab/scenarios/canal/pipeline";
import { parseConfig } from "@/lib/config/load";
import { compareRuns } from "@/lib/incident/compare";
import { investigate } from "@/lib/investigation/investigate";
import { runSchema, type Run, type Snapshot } from "@/lib/model/run";
import { parseRunInput } from "@/lib/service/run-input";
import { Bench } from "./support/bench";
import { doctorOn, unpassed } from "./support/doctor";
import { everyFault, expectFaultOnRecord, SHORT_CALLS, underStrikes } from "./support/faults";
import { listen } from "./support/listener";
import { countsOf, evidenceTitled, findingsOf, statusesOf } from "./support/run";

const SECRETS = { inserted: "first@example.org", updated: "second@example.org", misfit: "Quartz Basalt" };
const MAPPING = { ...WORKS_MAPPING, contactEmail: { type: "keyword" } };

const bench = new Bench();
const cleanups: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups) await cleanup();
});

interface Subject {
  canal: CanalPipeline;
  window: TimeWindow;
}

interface Changes {
  search?: object;
  adapter?: object;
  pipeline?: object;
  input?: object;
}

function create(label: string, options?: CanalOptions): Promise<CanalPipeline> {
  return CanalPipeline.create({ lab: bench.lab, onCleanup: (cleanup) => cleanups.push(cleanup) }, label, options);
}

function snapshotOf({ canal, window }: Subject, changes: Changes = {}): Promise<Snapshot> {
  const { connections, pipeline } = canal.config();
  const file = {
    connections: {
      ...connections,
      search: { ...connections.search, ...changes.search },
      adapter: { ...connections.adapter, ...changes.adapter },
    },
    pipelines: { works: { ...pipeline, ...changes.pipeline } },
  };
  const config = parseConfig(stringify(file), "rowtrace.yaml", {});
  const request = parseRunInput(config, { pipeline: "works", ...window, ...changes.input }, new Date());
  return investigate(
    { id: randomUUID(), ...request },
    { signal: new AbortController().signal, onProgress: () => undefined },
  );
}

const runOn = async (subject: Subject, changes?: Changes): Promise<Run> =>
  runSchema.parse((await snapshotOf(subject, changes)).run);
const wordsOf = (run: Run): string => JSON.stringify(findingsOf(run, "index"));

describe("an adapter that applied everything", () => {
  let subject: Subject;
  const rows = works(1, 6).map((row) => ({
    ...row,
    contact_email: SECRETS.inserted,
    seat: String(7 - Number(row.id)),
  }));
  const HEALTHY = { total: 8, present: 6, byDesign: 2 };

  beforeAll(async () => {
    const canal = await create("index-blind", {
      mapping: MAPPING,
      adapter: { fields: { contact_email: "contactEmail" } },
    });
    const window = await canal.window(() =>
      canal.deliver(0, [
        inserted(rows),
        updated(rows.slice(0, 1), { contact_email: SECRETS.updated, score: "5" }),
        deleted(rows.slice(5)),
      ]),
    );
    subject = { canal, window };
  });

  /** The same documents in another index. */
  async function copy(body: object, headerOf: (id: string) => object = (_id) => ({ _id })): Promise<string> {
    const { search, index } = subject.canal;
    const name = `${index}_${randomUUID().slice(0, 8)}`;
    await search.request("PUT", `/${name}`, { settings: { number_of_replicas: 0 }, ...body });
    const documents = await search.documents(index, ["1", "2", "3", "4", "5"]);
    await search.bulk([...documents].map(([id, document]) => [{ index: { _index: name, ...headerOf(id) } }, document]));
    return name;
  }
  const against = (index: string): Promise<Run> =>
    runOn(subject, { pipeline: { sink: { connection: "search", index } } });

  function expectUnknown(run: Run, words: string): void {
    expect(run.outcome).toBe("cannot-tell");
    expect(run.accounting?.lost).toBe(0);
    expect(statusesOf(run)).toMatchObject({ consumer: "unknown", index: "unknown" });
    expect(wordsOf(run)).toContain(words);
  }

  test("is clear, also through an alias of one index", async () => {
    await subject.canal.search.request("PUT", `/${subject.canal.index}/_alias/${subject.canal.index}_one`);
    const run = await against(`${subject.canal.index}_one`);
    expect(countsOf(run)).toEqual(HEALTHY);
    expect(run.verdict.headline).toBe("All 8 rows are accounted for.");
  });

  test("passes doctor, which finds a wrong id column and a wrong index", async () => {
    const { connections, pipeline } = subject.canal.config();
    const doctor = (changes: object) =>
      doctorOn(stringify({ connections, pipelines: { works: { ...pipeline, ...changes } } }));
    expect(unpassed(await doctor({}))).toEqual({});
    expect(unpassed(await doctor({ identity: { field: "contact_email" } }))).toEqual({ "records.identity": "problem" });
    const missing = await doctor({ sink: { connection: "search", index: "no_such_index" } });
    expect(unpassed(missing)).toMatchObject({ "index.mapping": "problem", "index.documents": "not-tried" });
  });

  test("cannot be checked against an index that is missing", async () => {
    expectUnknown(await against("no_such_index"), "The cluster has no index");
  });

  test("cannot be checked against an alias of several", async () => {
    const alias = `${subject.canal.index}_both`;
    await Promise.all([copy({ aliases: { [alias]: {} } }), copy({ aliases: { [alias]: {} } })]);
    expectUnknown(await against(alias), "several indices");
  });

  test("cannot be checked against a closed index", async () => {
    const index = await copy({});
    await subject.canal.search.request("POST", `/${index}/_close`);
    expectUnknown(await against(index), "index_closed_exception");
  });

  test("cannot be checked against a shard that is on no node", async () => {
    const index = `${subject.canal.index}_red`;
    const settings = { "routing.allocation.require._name": "nowhere" };
    await subject.canal.search.request("PUT", `/${index}?wait_for_active_shards=0`, { settings });
    try {
      expectUnknown(await against(index), "no_shard_available_action_exception");
    } finally {
      await subject.canal.search.request("DELETE", `/${index}`);
    }
  });

  test.each([true, false])("cannot be checked against routed documents, required: %s", async (required) => {
    const settings = { number_of_shards: 2, number_of_replicas: 0 };
    const index = await copy({ settings, mappings: { _routing: { required } } }, (_id) => ({ _id, routing: "class" }));
    await subject.canal.search.request("POST", `/${index}/_refresh`);
    expectUnknown(await against(index), "routes documents");
  });

  test("has only its update undecided where the index keeps no source", async () => {
    const run = await against(await copy({ mappings: { _source: { enabled: false } } }));
    expectUnknown(run, "keeps no `_source`");
    expect(countsOf(run)).toEqual({ total: 8, present: 5, byDesign: 2, unknown: 1 });
  });

  test("loses nothing to documents under other ids, even before a refresh", async () => {
    const settings = { number_of_replicas: 0, refresh_interval: -1 };
    expectUnknown(await against(await copy({ settings }, (id) => ({ _id: `work-${id}` }))), "`identity`");
  });

  test("loses nothing to an id column whose values are other rows' ids", async () => {
    expectUnknown(
      await runOn(subject, { pipeline: { identity: { field: "seat" } } }),
      "do not hold these rows' values",
    );
  });

  test("has lost its rows in an index that is empty", async () => {
    const index = `${subject.canal.index}_empty`;
    await subject.canal.search.createIndex(index, MAPPING);
    expect(countsOf(await against(index))).toEqual({ total: 8, lost: 6, byDesign: 2 });
  });

  test("is held against upstream's ids and count, as rows", async () => {
    const run = await runOn(subject, { input: { ids: "id\n1\n6\n99" } });
    expect(run.journeys).toMatchObject([
      { id: "1", bucket: "present", lastStage: "index", records: 2, rows: 1 },
      { id: "6", bucket: "byDesign", rows: 0 },
      { id: "99", bucket: "neverProduced" },
    ]);
    expect((await runOn(subject, { input: { count: 10 } })).verdict.headline).toBe("2 rows never reached Kafka.");
  });

  test.each(["contact_email", "contactEmail"])("stores no value of a column that is masked as %s", async (name) => {
    const open = JSON.stringify(await snapshotOf(subject));
    const snapshot = await snapshotOf(subject, { pipeline: { masked: [name] } });
    expect(countsOf(snapshot.run)).toEqual(HEALTHY);
    expect(snapshot.run.records[0]?.value).toContain('"contact_email":"[masked]"');
    for (const secret of [SECRETS.inserted, SECRETS.updated]) {
      expect(open).toContain(secret);
      expect(JSON.stringify(snapshot)).not.toContain(secret);
    }
  });

  test.each([
    [{ username: "rowtrace", password: "loginPumice07" }, `Basic ${btoa("rowtrace:loginPumice07")}`],
    [{ apiKey: "a2V5R25laXNzNjM=" }, "ApiKey a2V5R25laXNzNjM="],
  ])("is only read, and %j is sent and not stored", async (credentials, authorization) => {
    const { search, index } = subject.canal;
    const seen = new Set<string>();
    const relay = async (request: http.IncomingMessage): Promise<string> => {
      const { method = "", url = "", headers } = request;
      seen.add(`${headers.authorization ?? ""} ${method} ${url.replace(/\?.*/, "")}`);
      const body = await text(request);
      return JSON.stringify(await search.request(method, url, body === "" ? undefined : JSON.parse(body)));
    };
    const { address } = await listen(
      http.createServer((request, response) => void relay(request).then((body) => response.end(body))),
    );
    const snapshot = await snapshotOf(subject, { search: { url: `http://${address}`, ...credentials } });

    expect(countsOf(snapshot.run)).toEqual(HEALTHY);
    expect([...seen]).toEqual(
      [`GET /${index}/_mapping`, `POST /${index}/_mget`, `POST /${index}/_search`].map(
        (call) => `${authorization} ${call}`,
      ),
    );
    expect(new Set(subject.canal.adapter.requests())).toEqual(new Set(["GET /destinations"]));
    expect(JSON.stringify(snapshot)).not.toMatch(/loginPumice07|cm93dHJhY2U6|a2V5R25laXNzNjM/);
  });

  test("loses nothing, whatever goes wrong with the index or the adapter's status", async () => {
    const { search, adapter } = subject.canal;
    const pipeline = { limits: SHORT_CALLS };
    const [ofIndex, ofAdapter] = await Promise.all([
      // The mapping gets through, so that it is the look-up of documents that fails.
      underStrikes("http", search.url, everyFault({ after: 1 }), ({ url }) =>
        runOn(subject, { search: { url }, pipeline }),
      ),
      underStrikes("http", adapter.url, everyFault(), ({ url }) => runOn(subject, { adapter: { url }, pipeline })),
    ]);
    for (const [label, run] of ofIndex) {
      expectFaultOnRecord(run, "index", label);
      expect([run.outcome, run.accounting?.lost, statusesOf(run).index], label).toEqual(["cannot-tell", 0, "unknown"]);
    }
    for (const [label, run] of ofAdapter) {
      expectFaultOnRecord(run, "adapter", label);
      expect([run.accounting?.lost, statusesOf(run).consumer], label).toEqual([0, "unknown"]);
    }
  });

  test("is unknown to a user who is denied, and the error's own words are left out", async () => {
    const error = { type: "security_exception", reason: "no permissions for loginPumice07" };
    const { address } = await listen(
      http.createServer((_request, response) => response.writeHead(403).end(JSON.stringify({ error }))),
    );
    const run = await runOn(subject, { search: { url: `http://${address}` } });
    expectUnknown(run, "view_index_metadata");
    expect(evidenceTitled(run, "Index mapping").error).toBe(`http://${address} answered 403: security_exception.`);
  });
});

test("rows that a bad one held up are lost, and are back after a reload", async () => {
  const canal = await create("index-repair", { adapter: { retries: 0 } });
  const [kept, gone, bad] = [work(1), work(2), work(3, { studentJson: SECRETS.misfit })];
  await canal.deliver(0, [inserted([kept, gone])]);
  await canal.deliver(0, [inserted([bad])]);
  await canal.adapter.stop();
  const window = await canal.window(() =>
    canal.produce(0, [updated([kept], { score: "9" }), deleted([gone]), inserted([work(4)])]),
  );
  const pipeline = { ...canal.config({ status: false }).pipeline, masked: ["studentJson"] };
  expect(countsOf(await runOn({ canal, window }, { pipeline }))).toEqual({ total: 3, pending: 3 });

  // What the adapter does once its retries are used up.
  const { group: groupId, topic } = canal.names;
  await bench.lab.admin.setOffsets({ groupId, topic, partitions: [{ partition: 0, offset: "5" }] });
  const snapshot = await snapshotOf({ canal, window }, { pipeline });
  const before = snapshot.run;
  expect(before.plan?.records.map(({ id }) => id)).toEqual(["1", "2", "4"]);
  expect(wordsOf(before)).toContain(
    "1 document is missing, 1 document has an old value and 1 document was not deleted",
  );
  expect(wordsOf(before)).toContain("first at id `3`, partition 0, offset 1, before the window.");
  expect(JSON.stringify(snapshot)).not.toContain(SECRETS.misfit);

  const deletion = before.plan?.steps.find(({ command }) => command?.includes("_bulk"))?.command ?? "";
  await promisify(execFile)("sh", ["-c", deletion], { env: { ...process.env, INDEX_URL: canal.search.url } });
  const reloaded = [work(1, { score: "9" }), work(4)];
  await canal.search.bulk(reloaded.map((row) => [{ index: { _index: canal.index, _id: row.id } }, row]));
  const after = await runOn({ canal, window }, { pipeline });
  expect(countsOf(after)).toEqual({ total: 3, present: 2, byDesign: 1 });
  expect(compareRuns(before, after)).toMatchObject({ recovered: 3, stillMissing: 0 });
});
