import { expect, test } from "vitest";
import { order, UNPARSABLE, type Order, type Pipeline, type TimeWindow } from "@/lab";
import { waitFor } from "@/lab/wait";
import { runSchema, type Run } from "@/lib/model/run";
import { Bench } from "./support/bench";
import { configFor, PIPELINE_ID } from "./support/config";
import { Installation } from "./support/installation";
import { countsOf, evidenceTitled } from "./support/run";
import { storedText } from "./support/stored-text";

const bench = new Bench({ oneNode: true });
const TOLERANT = { "errors.tolerance": "all" };
const MASKED = ["customer", "card.number", "quantity", "amount_cents"];

interface Subject {
  pipeline: Pipeline;
  window: TimeWindow;
  /** Each is looked for as it is, so a short one also finds a value that an error cut off. */
  markers: string[];
  config?: Record<string, unknown>;
}

const personal = (partition: number, marker: string, fields: Record<string, unknown> = {}): Order =>
  order(partition, {
    key: `${marker}@shop.example`,
    fields: {
      customer: `${marker}@shop.example`,
      card: [{ number: `${marker} "it's"\n\\`, brand: "visa" }],
      ...fields,
    },
  });

async function investigated({ pipeline, window, config }: Subject, masked?: unknown[]) {
  const installation = new Installation(configFor(pipeline, { pipeline: { ...config, masked } }));
  const { exitCode, output } = installation.investigate(window, "--json");
  expect([0, 1, 3], output.stderr).toContain(await exitCode);
  const run = runSchema.parse(JSON.parse(output.stdout));
  return { run, texts: { output: output.stdout + output.stderr, store: storedText(installation) } };
}

/** All of a diagnosis but the sentences that quote something. */
function substance({ outcome, verdict, accounting, ranges, coverage, offsetMap, stages, triage, plan }: Run): unknown {
  const kept = {
    ...{ outcome, accounting, ranges, coverage, offsetMap, triage, plan },
    verdict: [verdict.headline, verdict.stage],
    stages: stages.map(({ id, status, findings }) => ({ id, status, findings })),
  };
  const quoting = ["detail", "cause", "problem", "evidence", "digest"];
  return JSON.parse(JSON.stringify(kept, (key, value: unknown) => (quoting.includes(key) ? undefined : value)));
}

const maskedColumns = ({ evidence }: Run): string[] =>
  evidence.flatMap(({ title, columns, rows }) =>
    columns
      .filter((_, index) => rows.some((row) => row[index]?.includes("[masked")))
      .map((column) => `${title}: ${column}`),
  );
const MAY_BE_MASKED =
  /: ((row|key) hash|key|value|message|root cause|trace|error_text|statement|mutation|(first|last)_(time|date)|(?!id ).* as text)$/;

/** Runs with and without masking. Only the run without may hold the markers, and it must hold them all. */
async function expectMasked(subject: Subject): Promise<Run> {
  const [open, masked] = await Promise.all([investigated(subject), investigated(subject, MASKED)]);
  const foundIn = (text: string): string[] => subject.markers.filter((marker) => text.includes(marker));
  for (const place of ["output", "store"] as const) {
    expect.soft(foundIn(open.texts[place]), `the ${place} without masking`).toEqual(subject.markers);
    expect.soft(foundIn(masked.texts[place]), `the ${place} with masking`).toEqual([]);
  }
  expect(substance(masked.run)).toEqual(substance(open.run));
  expect(maskedColumns(masked.run).filter((column) => !MAY_BE_MASKED.test(column))).toEqual([]);
  return masked.run;
}

test("a silent drop, a replay and a malformed record", async () => {
  const pipeline = await bench.pipeline("masked-drop", { connector: TOLERANT });
  const replayed = personal(3, "Qreplay");
  const window = await pipeline.window(async () => {
    await pipeline.deliver([
      ...[personal(0, "Qpresent"), personal(1, "Qbeside"), personal(1, "Qbeside", { quantity: "Qbadvalue" })],
      ...[replayed, personal(3, "Qspoiler", UNPARSABLE)],
    ]);
    const broken = {
      partition: 4,
      key: "Qbrokenkey",
      value: '{"customer":"Qbroken","ts',
      timestamp: String(Date.now() + 1),
    };
    await bench.lab.producer.send({ topic: pipeline.names.topic, messages: [broken] });
    await pipeline.deliver([order(4)]);
  });
  await pipeline.deliver([replayed]);
  const markers = ["Qbeside", "Qbadvalue", "Qreplay", "Qspoiler", "Qbroken", "Qbrokenkey"];

  // With no event time, a replay is recognised by comparing the row's values, masked ones among them.
  const run = await expectMasked({ pipeline, window, markers, config: { eventTime: undefined } });

  expect(evidenceTitled(run, "Rows of unwritten records' ids").rows.flat()).toContain(replayed.id);
  expect(run.plan?.records[0]).toMatchObject({ offset: expect.any(String) as string });
  expect(JSON.stringify(run.plan)).not.toContain("digest");
  expect(run.plan?.suspects[0]?.problem).toBe("`quantity` is `[masked]`, which does not fit `UInt16`.");
  const preview = run.records.find(({ id }) => id === replayed.id)?.value;
  expect(preview).toContain(`{"id":${replayed.id},`);
  expect(preview).toContain('"card":[{"number":"[masked]","brand":"visa"}]');
});

test("dead letters, on the command line and from the server", { tags: "long" }, async () => {
  const pipeline = await bench.pipeline("masked-dlq", { deadLetters: true });
  const window = await pipeline.window(async () => {
    await pipeline.deliver([
      ...[personal(1, "Qletter"), personal(1, "Qletter", { quantity: "Qbadvalue" })],
      ...[personal(2, "Qother", { quantity: "2 Qboxes" }), personal(3, "Qlate", { ts: "soon" })],
    ]);
    const broken = { partition: 4, value: '{"customer":Qbare}', timestamp: String(Date.now() + 1) };
    await bench.lab.producer.send({ topic: pipeline.names.topic, messages: [broken] });
    await pipeline.deliver([order(4)]);
  });
  const markers = ["Qletter", "Qbadvalue", "Qother", "Qboxes", "Qlate", "Qbare"];

  const run = await expectMasked({ pipeline, window, markers });
  expect(countsOf(run)).toEqual({ total: 6, present: 1, deadLettered: 5 });
  expect(run.triage?.causes[0]?.cause).toMatch(/^Code: 27\. Cannot parse \(while reading the value of key quantity\)/);

  const installation = new Installation(configFor(pipeline, { pipeline: { masked: MASKED } }));
  const printed = installation.investigate(window);
  expect(await printed.exitCode).toBe(1);
  const server = installation.start("serve", "--port", "0");
  const url = await waitFor("the server to start", () => {
    if (server.process.exitCode !== null) throw new Error(server.output.stderr);
    return /^Dashboard: (\S+)\n/m.exec(server.output.stdout)?.[1];
  });
  const answers: string[] = [];
  const ask = async (route: string, init?: RequestInit): Promise<number> => {
    const response = await fetch(new URL(route, url), init);
    answers.push(await response.text());
    expect(response.ok, route).toBe(true);
    return response.status;
  };
  const body = JSON.stringify({ pipeline: PIPELINE_ID, ...window });
  await ask("/api/v1/runs", { method: "POST", headers: { "content-type": "application/json" }, body });
  const { id } = JSON.parse(answers[0] ?? "") as { id: string };
  await waitFor("the run to finish", async () => (await ask(`/api/v1/runs/${id}`)) === 200);
  await ask(`/runs/${id}`);
  server.process.kill("SIGTERM");
  await server.exitCode;

  const texts = [printed.output.stdout + printed.output.stderr, answers.join(), storedText(installation)];
  for (const text of texts) expect(text).toContain("value of key quantity");
  const everything = [...texts, server.output.stdout, server.output.stderr].join();
  expect(markers.filter((marker) => everything.includes(marker))).toEqual([]);
});

test("a task that failed on a record from after the window, which is never shown", { tags: "long" }, async () => {
  const pipeline = await bench.pipeline("masked-task", { connector: { "errors.tolerance": "none" } });
  const window = await pipeline.window(async () => {
    await pipeline.deliver([order(0)]);
  });
  await pipeline.produce([personal(2, "Qunread", { quantity: "Qpoison" })]);
  await pipeline.waitForTask("FAILED");

  const run = await expectMasked({ pipeline, window, markers: ["Qpoison"] });

  expect(evidenceTitled(run, "Task status").rows.join()).toContain("(CANNOT_PARSE_INPUT_ASSERTION_FAILED)");
});

test("a view that throws on a masked value", { tags: "long" }, async () => {
  const viewFilter = "NOT startsWith(customer, 'Q') OR toUInt8(customer) > 0";
  const connector = { clickhouseSettings: "date_time_input_format=best_effort,materialized_views_ignore_errors=1" };
  const pipeline = await bench.pipeline("masked-view", { viewFilter, connector });
  const window = await pipeline.window(async () => {
    await pipeline.deliver([order(0), personal(1, "Qviewed")]);
  });

  const run = await expectMasked({ pipeline, window, markers: ["Qviewed"] });

  expect(evidenceTitled(run, "View runs").rows.join()).toContain("Code: 6. Cannot parse");
});

test("partitions and deletes that are named by a masked value", { tags: "long" }, async () => {
  const engine = "ENGINE = MergeTree PARTITION BY greatest(amount_cents, 1000000) ORDER BY id";
  const pipeline = await bench.pipeline("masked-parts", { engine });
  const [kept, dropped] = ["3918273645", "3827364519"];
  const window = await pipeline.window(async () => {
    await pipeline.deliver([
      order(0, { fields: { amount_cents: Number(kept) } }),
      order(1, { fields: { amount_cents: Number(dropped) } }),
      personal(2, "Qerased"),
    ]);
  });
  const alter = `ALTER TABLE ${pipeline.qualifiedTable}`;
  await bench.lab.clickhouse.run(`${alter} DROP PARTITION ${dropped}`);
  await bench.lab.clickhouse.run(
    `${alter} DELETE WHERE customer IN ('Qerased@shop.example', 'Qnever') SETTINGS mutations_sync = 1`,
  );
  await bench.lab.clickhouse.run("SYSTEM FLUSH LOGS");

  const run = await expectMasked({ pipeline, window, markers: [kept, dropped, "Qerased", "Qnever"] });

  expect(countsOf(run)).toEqual({ total: 3, present: 1, removed: 2 });
  expect(evidenceTitled(run, "Deletes and drops").rows.join()).toMatch(/DROP PARTITION masked-\d/);
});
