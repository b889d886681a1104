import http from "node:http";
import { beforeAll, expect, test } from "vitest";
import { order } from "@/lab";
import { waitFor } from "@/lab/wait";
import type { Run } from "@/lib/model/run";
import { Bench, producedIn, type Incident } from "./support/bench";
import { tapKafka, type KafkaTap } from "./support/kafka-tap";
import { listen } from "./support/listener";
import { countsOf, runOn, type RunOptions } from "./support/run";

// From Kafka's protocol guide, and not from the product's own list.
const READS = new Map([
  [1, "Fetch"],
  [2, "ListOffsets"],
  [3, "Metadata"],
  [9, "OffsetFetch"],
  [10, "FindCoordinator"],
  [15, "DescribeGroups"],
  [18, "ApiVersions"],
  [23, "OffsetForLeaderEpoch"],
  [32, "DescribeConfigs"],
  [35, "DescribeLogDirs"],
]);

const bench = new Bench();
let incident: Incident;

beforeAll(async () => {
  incident = await bench.refusedBatch("read-only", { deadLetters: true });
});

/** With dead letters and an id that was never produced, a run makes every kind of call. */
async function wholeRun(options: RunOptions): Promise<Run> {
  const ids = [...producedIn(incident.pipeline, incident.window), order(0)].map(({ id }) => id).join("\n");
  const run = await runOn(incident, { ...options, claim: { ids } });
  expect(countsOf(run)).toEqual({ total: 12, present: 8, deadLettered: 3, neverProduced: 1 });
  return run;
}

function kindsOf({ requests }: KafkaTap): string[] {
  return [...new Set(requests.map(({ apiKey }) => READS.get(apiKey) ?? `API key ${apiKey}`))].sort();
}

function expectNoAutoCreation({ requests }: KafkaTap): void {
  const metadata = requests.filter(({ apiKey }) => READS.get(apiKey) === "Metadata");
  expect(metadata).not.toEqual([]);
  for (const { version, bytes } of metadata) {
    // Before version 4 there is no such flag and the broker may create the topic. Up to 7 it is the last byte, and
    // in 10 two more flags and the count of tagged fields follow it.
    expect([4, 5, 6, 7, 10]).toContain(version);
    expect(bytes.at(version === 10 ? -4 : -1)).toBe(0);
  }
}

async function topicsAndGroups(): Promise<string[]> {
  const { admin } = bench.lab;
  return [...(await admin.listTopics()), ...(await admin.listGroups()).groups.map(({ groupId }) => groupId)];
}

/** Others may be using the lab, so only what the run named to the broker can be laid at its door. */
async function appearedSince(before: string[], { requests }: KafkaTap): Promise<string[]> {
  // The controller works in order: once a later topic is listed, so is any that the run caused.
  await bench.topic("read-only-later");
  const appeared = (await topicsAndGroups()).filter((name) => !before.includes(name));
  return appeared.filter((name) => requests.some(({ bytes }) => bytes.includes(name)));
}

test("Kafka gets only reads, and its topics, groups and commits stay as they were", async () => {
  const tap = await tapKafka();
  const before = await topicsAndGroups();
  const commits = await incident.pipeline.committedOffsets();

  await wholeRun({ brokers: [tap.address] });

  // That each kind was seen shows that the calls to leaders and coordinators did not go round the tap.
  expect(kindsOf(tap)).toEqual([...READS.values()].sort());
  const fetches = tap.requests.filter(({ apiKey }) => READS.get(apiKey) === "Fetch");
  expect(fetches.some(({ bytes }) => bytes.includes(`${incident.pipeline.names.topic}-dlq`))).toBe(true);
  expectNoAutoCreation(tap);
  expect(await appearedSince(before, tap)).toEqual([]);
  expect(await incident.pipeline.committedOffsets()).toEqual(commits);
});

test.each(["topic", "dlq", "group"])("a configured %s that does not exist is not created", async (key) => {
  const { topic, connector } = incident.pipeline.names;
  const absent = `${topic}-absent-${key}`;
  const pipeline =
    key === "topic"
      ? { kafka: { connection: "events", topic: absent } }
      : { consumer: { connection: "workers", connector, [key]: absent } };
  const tap = await tapKafka();
  const before = await topicsAndGroups();

  const run = await runOn(incident, { brokers: [tap.address], pipeline });

  expect(run.outcome).not.toBe("all-accounted-for");
  expect(tap.requests.some(({ bytes }) => bytes.includes(absent))).toBe(true);
  expect([...READS.values()]).toEqual(expect.arrayContaining(kindsOf(tap)));
  expectNoAutoCreation(tap);
  expect(await appearedSince(before, tap)).toEqual([]);
});

test("Connect gets only GET", async () => {
  const seen: string[] = [];
  const proxy = await listen(
    http.createServer((request, response) => {
      const { method, url: path, headers } = request;
      seen.push(`${method ?? ""} ${path ?? ""}`);
      const onward = http.request(bench.lab.endpoints.connect.url, { method, path, headers }, (answer) => {
        answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
      });
      request.pipe(onward);
    }),
  );

  await wholeRun({ connect: { url: `http://${proxy.address}` } });

  const base = `/connectors/${incident.pipeline.names.connector}`;
  expect([...new Set(seen)]).toEqual([`GET ${base}/config`, `GET ${base}/status`]);
});

test("both ClickHouse nodes log only SELECT for Rowtrace's user", async () => {
  const run = await wholeRun({});

  const parameters = {
    user: bench.lab.endpoints.clickhouse.reader.username,
    since: run.startedAt,
    table: incident.pipeline.names.table,
  };
  const sent = run.evidence.filter(({ source }) => source === "clickhouse").length;
  for (const node of bench.lab.nodes) {
    // A query is logged when it starts, so that those which fail or never end count too.
    const kinds = await waitFor("the run's queries to be logged", async () => {
      await node.flushLogs();
      const rows = await node.rows<{ kind: string; queries: number; ofTable: number }>(
        `SELECT query_kind AS kind, toUInt32(uniqExact(query_id)) AS queries,
           toUInt32(countIf(position(query, {table:String}) > 0)) AS ofTable
         FROM system.query_log
         WHERE {user:String} IN (user, initial_user)
           AND event_time_microseconds >= parseDateTime64BestEffort({since:String}, 3)
         GROUP BY kind`,
        parameters,
      );
      return rows.length > 0 && rows;
    });
    expect(
      kinds.map(({ kind }) => kind),
      node.url,
    ).toEqual(["Select"]);
    expect(kinds[0]?.ofTable).toBeGreaterThan(0);
    expect(kinds[0]?.queries).toBeGreaterThanOrEqual(node.url === bench.lab.clickhouse.url ? sent : 1);
  }
});
