import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { DESCRIPTIONS, entryFor } from "./descriptions";
import { configJsonSchema } from "./json-schema";
import { SCHEMA_FILE, schemaValidator } from "./json-schema.fixture";
import { parseConfig } from "./load";

const ROOT = new URL("../../", import.meta.url);
const read = (file: string): string => fs.readFileSync(new URL(file, ROOT), "utf8");

test("every key has a description in descriptions.ts, and every description a key", () => {
  const paths: string[] = [];
  configJsonSchema((path) => String(paths.push(path)));
  expect(paths.filter((path) => entryFor(path) === undefined)).toEqual([]);
  const used = new Set(paths.map(entryFor));
  expect(Object.keys(DESCRIPTIONS).filter((entry) => !used.has(entry))).toEqual([]);
});

test("rowtrace.schema.json is what `npm run schema` writes", async () => {
  const schema = configJsonSchema((path) => DESCRIPTIONS[entryFor(path) ?? ""] ?? "");
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(fileURLToPath(SCHEMA_FILE));
});

describe("a validator", () => {
  let mistakesIn: (yaml: string) => string[];
  beforeAll(() => {
    mistakesIn = schemaValidator();
  });
  const example = read("rowtrace.example.yaml");

  test("takes the example, which names the schema", () => {
    expect(example).toMatch(/^# yaml-language-server: \$schema=\.\/rowtrace\.schema\.json\n/);
    expect(mistakesIn(example)).toEqual([]);
  });

  test("takes every config in the docs", () => {
    const pages = ["README.md", ...fs.readdirSync(new URL("docs", ROOT)).map((name) => `docs/${name}`)];
    const blocks = pages
      .filter((page) => page.endsWith(".md"))
      .flatMap((page) => [...read(page).matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text = ""]) => ({ page, text })))
      .filter(({ text }) => /^(connections|pipelines|signIn|server|store|keep):/m.test(text));
    expect(blocks.length).toBeGreaterThan(5);
    for (const { page, text } of blocks) {
      // Most show only a part of the file.
      const whole = stringify({ connections: {}, pipelines: {}, ...(parse(text, { merge: true }) as object) });
      expect(
        mistakesIn(whole).filter((mistake) => !/^\.pipelines\S+ required/.test(mistake)),
        page,
      ).toEqual([]);
    }
  });

  test("takes the short forms that the loader takes", () => {
    const text = `
x-common: &common { timezone: UTC }
connections:
  events: { kind: kafka, brokers: "a:1,b:2", tls: true, logDirs: no, sasl: { mechanism: SCRAM-SHA-512, username: u, password: 007 } }
  warehouse: { kind: clickhouse, url: "http://a", password: }
  oncall: { kind: webhook, url: "http://a", format: "\${FORMAT}" }
pipelines:
  one:
    <<: *common
    kafka: { connection: events, topic: 2024 }
    consumer: { group: g }
    sink: { connection: warehouse, database: d, table: t }
    identity: [{ key: true, column: a }, { field: b }]
    masked: email
    watch: true
    limits: { maxRecords: 1000 }
    producer: { acks: 1 }`;
    expect(parseConfig(text, "rowtrace.yaml", { FORMAT: "json" }).pipelines.size).toBe(1);
    expect(mistakesIn(text)).toEqual([]);
  });

  test.each([
    ["pipelines:", "pipeline:", '"additionalProperty":"pipeline"'],
    ["brokers:", "broker:", '"additionalProperty":"broker"'],
    ["kind: kafka", "kind: kafak", ".kind enum"],
    ["topic: orders", "topci: orders", '"additionalProperty":"topci"'],
    ["{ field: id,", "{ feild: id,", '"additionalProperty":"feild"'],
    ["cluster: default", "brokers: [a:1]", '"additionalProperty":"brokers"'],
    ["    url: http://127.0.0.1:8083\n", "", '"missingProperty":"url"'],
    ["stalledAfter: 10m", "stalledAfter: [10m]", ".stalledAfter type"],
    ["key: true", "key: ture", ".key anyOf"],
  ])("refuses %j as %j, as the loader does", (right, wrong, said) => {
    const text = example.replace(right, wrong);
    expect(mistakesIn(text).join("\n")).toContain(said);
    expect(() => parseConfig(text, "rowtrace.yaml", { CH_PASSWORD: "x" })).toThrow();
  });
});
