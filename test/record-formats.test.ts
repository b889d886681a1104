import fs from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { readCertificates } from "@/lab";
import { waitFor } from "@/lab/wait";
import { parseConfig } from "@/lib/config/load";
import type { Run } from "@/lib/model/run";
import { inspect } from "@/lib/setup/init/inspect";
import { Bench } from "./support/bench";
import { configFor } from "./support/config";
import { doctorOn, issuesIn } from "./support/doctor";
import { encoded, encodedOne, FIRST_ID } from "./support/encoded";
import { EncodedPipeline, type Row } from "./support/encoded-pipeline";
import { everyFault, expectFaultOnRecord, SHORT_CALLS, underStrikes } from "./support/faults";
import { terminal } from "./support/kafka-commands";
import { openKafka, readSpan } from "./support/kafka-reader";
import { refusingAddress } from "./support/listener";
import { mockRegistry } from "./support/registry";
import { countsOf, findingsOf, placesIn, runOn, type RunOptions } from "./support/run";

const bench = new Bench({ oneNode: true });
const DROPPED = ["0:4", "0:5", "0:6"];

const rowOf = (index: number, id = FIRST_ID + BigInt(index)): Row => ({
  id: String(id),
  ts: "2026-03-01 12:00:00.123",
});

/** Eight orders. The sink passes over the batch of 4 to 6, where the quantity of 5 is too large for its column. */
async function dropOneBatch(format: string): Promise<EncodedPipeline> {
  const subject = await EncodedPipeline.create(bench, format);
  const messages = encoded(`${format} orders`).map((value, index) => ({ key: encodedOne("avro keys", index), value }));
  const first = rowOf(0, format === "protobuf" ? 0n : FIRST_ID);
  await subject.batch(messages.slice(0, 4), [first, rowOf(1), rowOf(2), rowOf(3)]);
  await subject.batch(messages.slice(4, 7), null);
  await subject.batch(messages.slice(7), [rowOf(7)]);
  return subject;
}

const undecodedIn = (run: Run): string[] =>
  findingsOf(run, "partition").flatMap(({ rule, detail, nextStep }) =>
    rule === "partition.undecoded" ? [`${detail} ${nextStep ?? ""}`] : [],
  );

function expectExact(run: Run): void {
  expect([countsOf(run), placesIn(run, "lost")]).toEqual([{ total: 8, present: 5, lost: 3 }, DROPPED]);
  expect(run.coverage).toMatchObject({ byIdentity: 8, byLedger: 0 });
  expect(findingsOf(run, "partition")).toEqual([]);
  expect(run.plan?.suspects).toMatchObject([{ offset: "5", id: String(FIRST_ID + 5n), column: "quantity" }]);
}

test.each(["protobuf", "json-schema"])("orders in %s are found by their ids", async (format) => {
  const subject = await dropOneBatch(format);
  const { url } = await mockRegistry();
  expectExact(await runOn(await subject.settle(), { registry: { url }, connect: await subject.connect() }));
});

describe("orders in Avro", () => {
  let subject: EncodedPipeline;
  let incident: Awaited<ReturnType<EncodedPipeline["settle"]>>;
  const investigate = async (options: RunOptions): Promise<Run> =>
    runOn(incident, { connect: await subject.connect(), ...options });

  beforeAll(async () => {
    subject = await dropOneBatch("avro");
    incident = await subject.settle();
  });

  test("pass doctor, which tells a registry's refusal once, and are sampled by init", async () => {
    const configWith = async (options: RunOptions): Promise<string> =>
      configFor(incident.pipeline, { connect: await subject.connect(), ...options });
    const { url } = await mockRegistry();
    const config = await configWith({ registry: { url } });
    const checks = (await doctorOn(config)).pipelines[0]?.checks ?? [];
    expect(
      checks.filter(({ id }) => /^(registry|records)/.test(id)).map(({ status, detail }) => `${status} ${detail}`),
    ).toEqual([
      "ok 2 schemas fetched.",
      "ok 8 of 8 values read, as Avro.",
      "warning 5 of 8 sampled records found by `id`.",
      "ok 5 of 5 sampled records agree with `ts`.",
    ]);
    const locked = await mockRegistry({ authorization: "Bearer other" });
    const refused = await doctorOn(await configWith({ registry: { url: locked.url } }));
    expect(issuesIn(refused)).toEqual([expect.stringContaining("wants credentials")]);

    const [pipeline] = parseConfig(config, "rowtrace.yaml", {}).pipelines.values();
    const proposed = pipeline && (await inspect(pipeline, null, new AbortController().signal));
    expect(proposed).toMatchObject({
      identity: { mapping: { field: "id" }, holds: false },
      eventTime: { holds: true },
    });
    expect(proposed?.identity.why).toContain("5 records cannot show that it is unique");
  });

  test("are found by their keys, through a registry with a private CA, and masked fields stay masked", async () => {
    const { ca, server } = readCertificates();
    const tls = { cert: fs.readFileSync(server.cert), key: fs.readFileSync(server.key) };
    const { url, requests } = await mockRegistry({ tls, authorization: `Basic ${btoa("reader:s3cret-word")}` });
    const run = await investigate({
      registry: { url, username: "reader", password: "s3cret-word", tls: { ca } },
      pipeline: { identity: { key: true, column: "id" }, masked: ["customer"] },
    });

    expectExact(run);
    expect(requests).toEqual(["GET /schemas/ids/1", "GET /schemas/ids/2"]);
    expect(run.records[0]?.value).toContain('"customer":"[masked]"');
    expect(JSON.stringify(run)).not.toMatch(/example\.com|s3cret/);
  });

  test("are unknown with no registry in the config, whatever the connector names", async () => {
    const { url, requests } = await mockRegistry();
    const ids = [0n, 5n, 99n].map((index) => FIRST_ID + index).join("\n");
    const run = await investigate({
      connect: await subject.connect({ "value.converter.schema.registry.url": url }),
      claim: { ids },
    });

    // The two listed ids that have no row are unknown too, and neither is called never produced.
    expect([run.outcome, countsOf(run)]).toEqual(["cannot-tell", { total: 10, unknown: 10 }]);
    expect(run.coverage).toMatchObject({ byIdentity: 0 });
    expect(undecodedIn(run)).toEqual([expect.stringMatching(/names no registry.*offsets 4 to 6.*`kafka.registry`/)]);
    expect([run.plan?.steps, requests]).toEqual([[], []]);
  });

  test("are unknown where the registry refuses the password, and nothing masked shows as bytes", async () => {
    const { url } = await mockRegistry({ authorization: "Basic other" });
    const run = await investigate({
      registry: { url, username: "reader", password: "wrong" },
      pipeline: { masked: ["customer"] },
    });

    expect(countsOf(run)).toEqual({ total: 8, unknown: 8 });
    expect(undecodedIn(run)).toEqual([expect.stringMatching(/refused the credentials \(401\).*`password`/)]);
    expect(run.verdict.stage).toBe("partition");
    expect(JSON.stringify(run)).not.toMatch(new RegExp(`example\\.com|${Buffer.from("example").toString("hex")}`));
  });

  test("are unknown, and not lost, whatever goes wrong with the registry", { tags: "long" }, async () => {
    const runs = await underStrikes("http", (await mockRegistry()).url, everyFault(), ({ url }) =>
      investigate({ registry: { url }, pipeline: { limits: SHORT_CALLS } }),
    );
    for (const [label, run] of runs) {
      expectFaultOnRecord(run, "registry", label);
      expect(run, label).toMatchObject({ outcome: "cannot-tell", accounting: { lost: 0 } });
    }
  });

  test("are lost on the logs' word where there is no identity to read", async () => {
    const run = await investigate({ pipeline: { identity: undefined, eventTime: undefined } });
    expect([placesIn(run, "lost"), undecodedIn(run), run.plan?.suspects]).toEqual([DROPPED, [], []]);
  });

  test(
    "come back byte for byte through the plan's commands, and are then never called lost",
    { tags: "long" },
    async () => {
      const registry = { url: (await mockRegistry()).url };
      const run = await investigate({ registry });
      expectExact(run);
      expect(run.plan?.steps.find(({ kind }) => kind === "mend")?.detail).toMatch(/:0:5`.*in an editor/);
      await terminal(configFor(subject.pipeline, { connect: await subject.connect(), registry })).follow(
        run,
        "save",
        "replay",
      );

      const kafka = openKafka(bench.lab.endpoints.kafka.brokers);
      const copies = await readSpan(kafka, subject.pipeline.names.topic, { start: 8n, end: 11n });
      expect(copies.map(({ key, value }) => [key, value])).toEqual(
        [4, 6, 5].map((index) => [encodedOne("avro keys", index), encodedOne("avro orders", index)]),
      );
      // The logs vouch only for the copies, so the rows need the records' values to be theirs.
      await bench.lab.clickhouse.run(`ALTER TABLE ${subject.pipeline.qualifiedTable} MODIFY COLUMN quantity UInt32`);
      const valuesOf = (index: number) => ({ customer: `ann${index}@example.com`, quantity: index === 5 ? 70_000 : 1 });
      await subject.consume(
        3,
        [4, 6, 5].map((index) => ({ ...rowOf(index), ...valuesOf(index) })),
      );
      await subject.settle();
      // The other five were written with nothing but their ids and times.
      expect(countsOf(await investigate({ registry }))).toEqual({ total: 8, present: 8, altered: 5 });
      const blind = await investigate({ registry: { url: `http://${await refusingAddress()}` } });
      expect(countsOf(blind)).toEqual({ total: 8, unknown: 8 });
    },
  );
});

test(
  "a record with its schema's id in a header is read, and is replayed with it unless kcat cannot write one of its headers",
  { tags: "long" },
  async () => {
    const subject = await EncodedPipeline.create(bench, "avro-header");
    const [header, value = null] = encoded("avro header and value");
    const headers = { __value_schema_id: header };
    await subject.batch(
      [
        { value, headers },
        { value: encodedOne("avro orders", 2), headers: { attempt: Buffer.from([0, 1]) } },
      ],
      null,
    );
    await subject.batch([{ value: encodedOne("avro orders", 1) }], [rowOf(1)]);
    const { url } = await mockRegistry();
    const options = { registry: { url }, connect: await subject.connect() };
    const run = await runOn(await subject.settle(), options);
    expect(run.plan?.records).toMatchObject([{ id: String(FIRST_ID), bucket: "lost" }, { bucket: "lost" }]);
    expect(run.plan?.steps.find(({ kind }) => kind === "resend")?.title).toMatch(/^Copy 1 record with a client/);

    await terminal(configFor(subject.pipeline, options)).follow(run, "save", "replay");
    const kafka = openKafka(bench.lab.endpoints.kafka.brokers);
    const copies = await readSpan(kafka, subject.pipeline.names.topic, { start: 3n, end: 4n });
    expect(copies.map((copy) => [copy.value, Object.fromEntries(copy.headers)])).toEqual([[value, headers]]);
  },
);

test("behind a real converter, Connect's envelope is read, and of the dead letters only broken JSON is certain", async () => {
  const connector = {
    "value.converter": "org.apache.kafka.connect.json.JsonConverter",
    "value.converter.schemas.enable": "true",
  };
  const pipeline = await bench.pipeline("enveloped", { connector, deadLetters: true, partitions: 1 });
  const fields = [
    { field: "id", type: "bytes", name: "org.apache.kafka.connect.data.Decimal", parameters: { scale: "0" } },
    { field: "ts", type: "int64", name: "org.apache.kafka.connect.data.Timestamp" },
  ];
  const enveloped = (id: string): string =>
    JSON.stringify({ schema: { type: "struct", fields }, payload: { id, ts: 1772366400123 } });
  const unknownSchema = Buffer.from([0, 0, 0, 0, 99, 2]);
  const damaged = encodedOne("avro orders").subarray(0, -2);
  const values = [
    enveloped("IAAAAAAAAQ=="),
    "{oops",
    damaged,
    unknownSchema,
    Buffer.from([3, 0xff]),
    enveloped("Bw=="),
  ];
  const from = new Date(Date.now() - 1).toISOString();
  await bench.lab.producer.send({ topic: pipeline.names.topic, messages: values.map((value) => ({ value })) });
  await waitFor("the commit", async () => (await pipeline.committedOffsets()).get(0) === BigInt(values.length));
  const window = { from, to: new Date().toISOString() };
  const run = await runOn({ pipeline, window }, { registry: { url: (await mockRegistry()).url } });

  expect(countsOf(run)).toEqual({ total: 6, present: 2, deadLettered: 1, unknown: 3 });
  expect(run.records.flatMap(({ id }) => id ?? [])).toEqual([String(FIRST_ID), "7"]);
  expect(undecodedIn(run)).toEqual(
    [/do not fit schema 1/, /has no schema 99/, /is binary/].map((cause) => expect.stringMatching(cause) as string),
  );
  const suspects = run.triage?.causes.flatMap(({ batches }) => batches.flatMap((batch) => batch.suspects));
  expect(suspects?.map(({ problem }) => problem).sort()).toEqual([
    "The value is not a JSON object.",
    "The value's bytes do not fit schema 1 (Avro).",
  ]);
});
