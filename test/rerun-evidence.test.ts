// @module-tag long
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { runJava } from "@/lab";
import type { Run } from "@/lib/model/run";
import { awkwardIncident, WRITTEN_REFS } from "./support/awkward-pipeline";
import { Bench, type Incident } from "./support/bench";
import { TOOL_CLASSES } from "./support/kafka-commands";
import { countsOf, evidenceTitled, placesIn, placesOf, runOn } from "./support/run";

const bench = new Bench();
let incident: Incident;
let run: Run;

beforeAll(async () => {
  incident = await bench.refusedBatch("rerun");
  run = await runOn(incident);
});

/** The statement goes as it is, with none of the settings that Rowtrace sends. */
async function paste(text: string): Promise<{ columns: string[]; rows: (string | null)[][] }> {
  const { url, reader } = bench.lab.endpoints.clickhouse;
  const response = await fetch(`${url}/?default_format=JSONCompactStrings`, {
    method: "POST",
    body: text,
    headers: { "X-ClickHouse-User": reader.username, "X-ClickHouse-Key": reader.password },
  });
  const body = await response.text();
  if (!response.ok) throw new Error(`${body}\n${text}`);
  const { meta, data } = JSON.parse(body) as { meta: { name: string }[]; data: (string | null)[][] };
  return {
    columns: meta.map(({ name }) => name),
    rows: data.map((row) => row.map((cell) => (cell === "ᴺᵁᴸᴸ" ? null : cell))),
  };
}

async function expectSqlToRepeat({ evidence }: Run): Promise<void> {
  const queries = evidence.filter(({ source }) => source === "clickhouse");
  expect(queries.filter(({ live, rows }) => !live && rows.length > 0).length).toBeGreaterThanOrEqual(3);
  for (const { title, text, live, error, columns, rows } of queries) {
    expect(error, title).toBeNull();
    const again = await paste(text);
    expect.soft(again.columns, title).toEqual(columns);
    if (!live) expect.soft(again.rows, title).toEqual(rows);
  }
}

async function shell(line: string): Promise<string> {
  return (await promisify(execFile)("sh", ["-c", line])).stdout;
}

/** The shell splits the line, and the class behind the script gets the words. Gives the words of each line printed. */
async function runKafkaTool(line: string): Promise<string[][]> {
  const [script = "", ...args] = (await shell(`printf '%s\\n' ${line}`)).trimEnd().split("\n");
  const printed = await runJava(TOOL_CLASSES[script] ?? script, args);
  return printed.split("\n").flatMap((text) => (text.trim() === "" ? [] : [text.trim().split(/\s+/)]));
}

describe("recorded SQL", () => {
  test("gives the recorded rows of a silent drop", async () => {
    expect(placesIn(run, "lost")).toEqual(placesOf(incident.batch));
    await expectSqlToRepeat(run);
  });

  test("gives the recorded rows where names and ids are hard to quote", async () => {
    const awkward = await awkwardIncident(bench);
    const identity = { field: "ref", column: "ref" };
    const awkwardRun = await runOn(awkward, { pipeline: { sink: awkward.sink, identity } });

    expect(countsOf(awkwardRun)).toEqual({ total: WRITTEN_REFS.length + 3, present: WRITTEN_REFS.length, lost: 3 });
    expect(placesIn(awkwardRun, "lost")).toEqual(placesOf(awkward.batch));
    const found = evidenceTitled(awkwardRun, "Id look-up").rows.map(([ref]) => ref);
    expect(found.sort()).toEqual(WRITTEN_REFS.toSorted());
    await expectSqlToRepeat(awkwardRun);
  });
});

describe("recorded curl lines", () => {
  test("give the connector's config", async () => {
    const { text, rows } = evidenceTitled(run, "Connector config");
    const config = JSON.parse(await shell(text)) as Record<string, string>;
    expect(Object.fromEntries(rows)).toEqual({ ...config, password: "[hidden]" });
  });

  test("give the task's state", async () => {
    const { text, rows } = evidenceTitled(run, "Task status");
    const [, state, worker] = rows.find(([part]) => part === "task 0") ?? [];
    expect(JSON.parse(await shell(text))).toMatchObject({ tasks: [{ id: 0, state, worker_id: worker }] });
  });

  test("keep a name that is special to the shell in one piece", async () => {
    const connector = "it's $(echo a) sink; *";
    const missing = await runOn(incident, { pipeline: { consumer: { connection: "workers", connector } } });
    const answer = JSON.parse(await shell(evidenceTitled(missing, "Connector config").text)) as unknown;
    expect(answer).toEqual({ error_code: 404, message: `Connector ${connector} not found` });
  });
});

describe("recorded lines for Kafka's tools", () => {
  test("give the window's first offsets", async () => {
    const { text, columns, rows } = evidenceTitled(run, "Window offsets");
    const printed = await runKafkaTool(text.split("\n")[1] ?? "");
    const start = columns.indexOf("window start");
    expect(rows).toHaveLength(8);
    expect(printed.flat()).toEqual(rows.map((row) => [incident.pipeline.names.topic, row[0], row[start]].join(":")));
  });

  test("give the committed offsets", async () => {
    const { text, rows } = evidenceTitled(run, "Committed offsets");
    const [, ...printed] = await runKafkaTool(text);
    expect(rows).toHaveLength(8);
    expect(printed.map(([, , partition, committed]) => [partition, committed]).sort()).toEqual(rows);
  });

  test("give the partitions' leaders", async () => {
    const { text, rows } = evidenceTitled(run, "Partitions");
    const [, ...printed] = await runKafkaTool(text);
    const after = (words: string[], label: string) => words[words.indexOf(label) + 1];
    expect(rows).toHaveLength(8);
    expect(printed.map((words) => [after(words, "Partition:"), after(words, "Leader:")])).toEqual(
      rows.map((row) => row.slice(0, 2)),
    );
  });

  test("give the topic's settings", async () => {
    const { text, rows } = evidenceTitled(run, "Topic config");
    const printed = (await runKafkaTool(text)).map(([setting]) => setting);
    expect(rows.map(([name]) => name)).toContain("retention.ms");
    expect(printed).toEqual(expect.arrayContaining(rows.map((row) => row.join("="))));
  });
});
