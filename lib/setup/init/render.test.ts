import fc from "fast-check";
import { expect, test } from "vitest";
import { parseConfig } from "@/lib/config/load";
import type { InitRequest } from "@/lib/model/init";
import { renderConfig, type PipelineDraft } from "./render";

const request: InitRequest = {
  kafka: { address: "a:1, b:2", tls: {}, mechanism: "plain", username: "no", password: { env: "P" } },
  connect: { address: "https://connect.example.com", token: { env: "P" } },
  clickhouse: { address: "http://a:8123" },
  registry: { address: "http://a:8081" },
  ...{ connectors: [], file: "rowtrace.yaml", schema: "./rowtrace.schema.json" },
};

const PIECES = [
  "${HOME}",
  "$${",
  "${file:x}",
  "\n",
  "\r",
  "\u2028",
  "\u0085",
  "\0",
  "\x1b[2J",
  '"',
  "'",
  "\\",
  " #",
  ": ",
  "{",
  ",",
  "*a",
  "&a",
  "!",
  "null",
  "007",
  "é",
  "😀",
  "\u{e0001}",
  "a",
];
const awkward = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 6 })
  .map((pieces) => `x${pieces.join("")}y`);

function draftOf(text: string, leftOut: string | null): PipelineDraft {
  const mapping = { from: "value", field: text, column: text } as const;
  return {
    ...{
      id: leftOut === null ? "2024" : "other",
      topic: "null",
      connector: text,
      group: text,
      dlq: text,
      guessed: ["dlq"],
    },
    ...{ table: { database: text, table: text }, timezone: "UTC", leftOut, doubts: [text] },
    ...{ identity: { mapping, holds: true, why: text }, eventTime: { mapping, holds: false, why: text } },
  };
}

test("whatever a server calls things is read back as it was, and comments stay comments", () => {
  fc.assert(
    fc.property(awkward, (text) => {
      const pipelines = [draftOf(text, null), draftOf(text, text)];
      const cluster = { note: text, suggestion: text };
      const yaml = renderConfig(request, { cluster, pipelines, notes: [text] });
      expect(yaml.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u2028]/u);
      const config = parseConfig(yaml, request.file, { P: "secret" });
      expect([...config.pipelines.values()]).toMatchObject([
        {
          id: "2024",
          kafka: {
            topic: "null",
            connection: { brokers: ["a:1", "b:2"], sasl: { username: "no", password: "secret" } },
          },
          consumer: { connect: { connector: text, connection: { token: "secret" } }, group: text, dlq: null },
          sink: { database: text, table: text, connection: { cluster: null } },
          identity: [{ field: text, column: text }],
          eventTime: null,
          encoding: { registry: { url: "http://a:8081" } },
        },
      ]);
    }),
    { seed: 6, numRuns: 100 },
  );
});

test("a config with every pipeline left out still loads", () => {
  const yaml = renderConfig(request, { cluster: null, notes: [], pipelines: [draftOf("a", "it writes elsewhere")] });
  expect(parseConfig(yaml, request.file, { P: "secret" }).pipelines.size).toBe(0);
});
