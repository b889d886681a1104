// @module-tag long
import { execFile } from "node:child_process";
import http from "node:http";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { deleted, inserted, updated, work } from "@/lab/scenarios/canal/changes";
import { ELASTICSEARCH, SEARCH_ENGINES } from "@/lab/services/search-engines";
import { searchUser } from "@/lab/services/search-users";
import { compareRuns } from "@/lib/incidents/compare";
import { unpassed } from "./support/doctor";
import { everyFault, expectFaultOnRecord, SHORT_CALLS, underStrikes } from "./support/faults";
import { listen } from "./support/listener";
import { countsOf, evidenceTitled, statusesOf } from "./support/run";
import {
  AppliedRows,
  CanalBench,
  expectUnknown,
  HEALTHY,
  relayTo,
  runOn,
  SECRETS,
  snapshotOf,
  wordsOf,
} from "./support/search-index";

const bench = new CanalBench();

describe.each(SEARCH_ENGINES)("an adapter that applied everything to $title", (engine) => {
  let subject: AppliedRows;
  beforeAll(async () => {
    subject = await AppliedRows.create(bench, engine);
  });

  test("is clear, also through an alias of one index", async () => {
    await subject.canal.search.request("PUT", `/${subject.canal.index}/_alias/${subject.canal.index}_one`);
    const run = await subject.against(`${subject.canal.index}_one`);
    expect(countsOf(run)).toEqual(HEALTHY);
    expect(run.verdict.headline).toBe("All 8 rows are accounted for.");
  });

  test("passes doctor, which finds a wrong id column and a wrong index", async () => {
    expect(unpassed(await subject.doctor({}))).toEqual({});
    expect(unpassed(await subject.doctor({ identity: { field: "contact_email" } }))).toEqual({
      "records.identity": "problem",
    });
    const missing = await subject.doctor({ sink: { connection: "search", index: "no_such_index" } });
    expect(unpassed(missing)).toMatchObject({ "index.mapping": "problem", "index.documents": "not-tried" });
  });

  test("cannot be checked against an index that is missing", async () => {
    expectUnknown(await subject.against("no_such_index"), "The cluster has no index");
  });

  test("cannot be checked against an alias of several", async () => {
    const alias = `${subject.canal.index}_both`;
    await Promise.all([subject.copy({ aliases: { [alias]: {} } }), subject.copy({ aliases: { [alias]: {} } })]);
    expectUnknown(await subject.against(alias), "several indices");
  });

  test("cannot be checked against a closed index", async () => {
    const index = await subject.copy({});
    await subject.canal.search.request("POST", `/${index}/_close`);
    expectUnknown(await subject.against(index), "index_closed_exception");
  });

  test.each([true, false])("cannot be checked against routed documents, required: %s", async (required) => {
    const settings = { number_of_shards: 2, number_of_replicas: 0 };
    const index = await subject.copy({ settings, mappings: { _routing: { required } } }, (_id) => ({
      _id,
      routing: "class",
    }));
    await subject.canal.search.request("POST", `/${index}/_refresh`);
    expectUnknown(await subject.against(index), "routes documents");
  });

  test("has only its update undecided where the index keeps no source", async () => {
    const run = await subject.against(await subject.copy({ mappings: { _source: { enabled: false } } }));
    expectUnknown(run, "keeps no `_source`");
    expect(countsOf(run)).toEqual({ total: 8, present: 5, byDesign: 2, unknown: 1 });
  });

  test("loses nothing to documents under other ids, even before a refresh", async () => {
    const settings = { number_of_replicas: 0, refresh_interval: -1 };
    expectUnknown(
      await subject.against(await subject.copy({ settings }, (id) => ({ _id: `work-${id}` }))),
      "`identity`",
    );
  });

  test("loses nothing to an id column whose values are other rows' ids", async () => {
    expectUnknown(
      await runOn(subject, { pipeline: { identity: { field: "seat" } } }),
      "do not hold these rows' values",
    );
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
    // Only rows that are in trouble keep their values.
    const sink = { connection: "search", index: "no_such_index" };
    const healthy = await snapshotOf(subject, { pipeline: { masked: [name] } });
    const open = JSON.stringify(await snapshotOf(subject, { pipeline: { sink } }));
    const snapshot = await snapshotOf(subject, { pipeline: { sink, masked: [name] } });
    expect(countsOf(healthy.run)).toEqual(HEALTHY);
    expect(snapshot.run.records[0]?.value).toContain('"contact_email":"[masked]"');
    for (const secret of [SECRETS.inserted, SECRETS.updated]) {
      expect(open).toContain(secret);
      expect(JSON.stringify([snapshot, healthy])).not.toContain(secret);
    }
  });

  test("keeps no row's values", async () => {
    expect(JSON.stringify(await snapshotOf(subject))).not.toContain("@example.org");
  });

  test.each([
    [{ username: "rowtrace", password: "loginPumice07" }, `Basic ${btoa("rowtrace:loginPumice07")}`],
    [{ apiKey: "a2V5R25laXNzNjM=" }, "ApiKey a2V5R25laXNzNjM="],
  ])("is only read, and %j is sent and not stored", async (credentials, authorization) => {
    const { index } = subject.canal;
    const seen = new Set<string>();
    const url = await relayTo(subject.canal, (answer, { method = "", url: path = "", headers }) => {
      seen.add(`${headers.authorization ?? ""} ${method} ${path.replace(/\?.*/, "")}`);
      return answer;
    });
    const snapshot = await snapshotOf(subject, {
      search: { url, username: undefined, password: undefined, ...credentials },
    });

    expect(countsOf(snapshot.run)).toEqual(HEALTHY);
    expect([...seen]).toEqual(
      [`GET /${index}/_mapping`, `GET /${index}/_settings`, `POST /${index}/_mget`, `POST /${index}/_search`].map(
        (call) => `${authorization} ${call}`,
      ),
    );
    expect(new Set(subject.canal.adapter.requests())).toEqual(new Set(["GET /destinations"]));
    expect(JSON.stringify(snapshot)).not.toMatch(/loginPumice07|cm93dHJhY2U6|a2V5R25laXNzNjM/);
  });

  // The rest does not depend on the server, or needs what the lab's OpenSearch lacks: sign-in and a synthetic source.
  if (engine !== ELASTICSEARCH) return;

  test("loses nothing, whatever goes wrong with the index or the adapter's status", async () => {
    const { search, adapter } = subject.canal;
    const pipeline = { limits: SHORT_CALLS };
    const [ofIndex, ofAdapter] = await Promise.all([
      // The mapping and the settings get through, so that it is the look-up of documents that fails.
      underStrikes("http", search.url, everyFault({ after: 2 }), ({ url }) =>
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

  test("is unknown to a user with a wrong password", async () => {
    expectUnknown(await subject.against(subject.canal.index, { password: "wrongBasalt11" }), "`password`");
  });

  test("is told what an alias hides, as a user who may read only the alias", async () => {
    const index = await subject.emptyIndex();
    const [plain, filtered] = [`alias_${index}`, `alias_${index}_filtered`];
    await subject.canal.search.request("PUT", `/${index}/_alias/${plain}`);
    await subject.canal.search.request("PUT", `/${index}/_alias/${filtered}`, { filter: { term: { status: "none" } } });
    const reader = searchUser("rowtrace_aliases");
    expect(countsOf(await subject.against(plain, reader))).toMatchObject({ lost: 6 });
    expectUnknown(await subject.against(filtered, reader), "Put the index behind the alias");
  });

  test.each(["rowtrace_no_read", "rowtrace_no_metadata", "rowtrace_no_monitor"] as const)(
    "loses nothing as %s",
    async (user) => {
      expectUnknown(await subject.against(await subject.emptyIndex(), searchUser(user)), "Give Rowtrace's user");
    },
  );

  test.each([{ mapping: { source: { mode: "SYNTHETIC" } } }, { mode: "logsdb" }])(
    "has only its update undecided where the settings %j make the source synthetic",
    async (index) => {
      const url = await relayTo(subject.canal, (answer, request) =>
        request.url?.includes("/_settings") ? { works: { settings: { index } } } : answer,
      );
      const run = await runOn(subject, { search: { url } });
      expect(countsOf(run)).toEqual({ total: 8, present: 5, byDesign: 2, unknown: 1 });
    },
  );

  // The lab's servers have no document-level security, so these are their refusals under it.
  test.each([
    [400, "A search request cannot be profiled if document level security is enabled"],
    [500, "Profiling is not supported when DLS is activated"],
  ])("loses nothing under document-level security that answers %i", async (status, reason) => {
    const { search } = subject.canal;
    const answer = async (request: http.IncomingMessage): Promise<[number, object]> => {
      const sent = await text(request);
      if (sent.includes('"profile":true')) return [status, { error: { type: "security_exception", reason } }];
      return [200, await search.request(request.method ?? "", request.url ?? "", sent ? JSON.parse(sent) : undefined)];
    };
    const { address } = await listen(
      http.createServer((request, response) => {
        void answer(request).then(([code, body]) => response.writeHead(code).end(JSON.stringify(body)));
      }),
    );
    const run = await subject.against(await subject.emptyIndex(), { url: `http://${address}` });
    expectUnknown(run, "Document-level security");
  });

  test("has only its update undecided where the source is synthetic", async () => {
    const run = await subject.against(
      await subject.copy({ mappings: { _source: { mode: "synthetic" }, dynamic: false } }),
    );
    expectUnknown(run, "keeps no `_source`");
    expect(countsOf(run)).toEqual({ total: 8, present: 5, byDesign: 2, unknown: 1 });
  });
});

test.each(SEARCH_ENGINES)("rows held up by a bad one are lost, and back after a reload of $title", async (engine) => {
  const canal = await bench.canal("index-repair", { engine, adapter: { retries: 0 } });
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
  const INDEX_URL = Object.assign(new URL(canal.search.url), canal.search.login).href.replace(/\/$/, "");
  await promisify(execFile)("sh", ["-c", deletion], { env: { ...process.env, INDEX_URL } });
  const reloaded = [work(1, { score: "9" }), work(4)];
  await canal.search.bulk(reloaded.map((row) => [{ index: { _index: canal.index, _id: row.id } }, row]));
  const after = await runOn({ canal, window }, { pipeline });
  expect(countsOf(after)).toEqual({ total: 3, present: 2, byDesign: 1 });
  expect(compareRuns(before, after)).toMatchObject({ recovered: 3, stillMissing: 0 });
});
