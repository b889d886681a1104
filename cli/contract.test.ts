import fs from "node:fs";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { openApiDocument } from "@/app/_api/document";
import { configJsonSchema } from "@/lib/config/json-schema";
import { outcomeSchema } from "@/lib/model/accounting";
import { noticeSchema } from "@/lib/model/alert";
import { EXIT, exitCodeOf } from "./process";
import { runProgram } from "./program";

// contract.txt lists what scripts may rely on, one promise a line. None may go, and new ones need not be listed at once.
// `npm run contract` adds them.
const FILE = new URL("contract.txt", import.meta.url);

interface Schema {
  $ref?: string;
  type?: string | string[];
  const?: string | number | boolean;
  enum?: (string | number)[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema | boolean;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
}

type Content = Record<string, { schema?: Schema }>;

interface OpenApi {
  components: { schemas: Record<string, Schema> };
  paths: Record<
    string,
    Record<
      string,
      {
        parameters: { name: string; in: string }[];
        requestBody?: { content: Content };
        responses: Record<string, { content?: Content }>;
      }
    >
  >;
}

/** Each field with each of its types and values. Where `marks`, a field that may be absent ends in "?". */
function linesOf(path: string, schema: Schema | boolean | undefined, marks: boolean): string[] {
  if (typeof schema !== "object") return [];
  const { $ref, type = [], properties = {}, required = [], anyOf = [], oneOf = [], allOf = [] } = schema;
  const values = (schema.enum ?? (schema.const === undefined ? [] : [schema.const])).map((one) => JSON.stringify(one));
  const kinds = $ref ? [$ref.replace(/.*\//, "")] : values.length > 0 ? values : [type].flat();
  const inner = [
    ...[...anyOf, ...oneOf, ...allOf].flatMap((one) => linesOf(path, one, marks)),
    ...Object.entries(properties).flatMap(([name, one]) =>
      linesOf(`${path}.${name}${marks && !required.includes(name) ? "?" : ""}`, one, marks),
    ),
    ...linesOf(`${path}.*`, schema.additionalProperties, marks),
    ...linesOf(`${path}[]`, schema.items, marks),
  ];
  const own = kinds.filter((kind) => kind !== "object" && kind !== "array").map((kind) => `${path} ${kind}`);
  return own.length + inner.length > 0 ? [...own, ...inner] : [path];
}

function apiLines(): string[] {
  const { components, paths } = openApiDocument() as unknown as OpenApi;
  const bodies = (start: string, content: Content | undefined): string[] =>
    content
      ? Object.entries(content).flatMap(([type, { schema = {} }]) => linesOf(`${start} ${type}`, schema, true))
      : [start];
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, { parameters, requestBody, responses }]) => {
      const route = `route ${method.toUpperCase()} ${path}`;
      return [
        ...parameters.filter((one) => one.in === "query").map(({ name }) => `${route} ?${name}`),
        ...(requestBody ? bodies(`${route} takes`, requestBody.content) : []),
        ...Object.entries(responses).flatMap(([status, { content }]) =>
          status === "default" ? [] : bodies(`${route} ${status}`, content),
        ),
      ];
    }),
  );
  return [
    ...routes,
    ...Object.entries(components.schemas).flatMap(([name, one]) => linesOf(`json ${name}`, one, true)),
  ];
}

/** From the help, as a user finds them. */
async function commandLines(command: string[]): Promise<string[]> {
  let help = "";
  const stdout = vi.spyOn(process.stdout, "write").mockImplementation((text) => Boolean((help += String(text))));
  await runProgram([...command, "--help"]).finally(() => {
    stdout.mockRestore();
  });
  const entries = (heading: string): string[] =>
    new RegExp(`^${heading}:\n((?: .*\n)+)`, "m").exec(help)?.[1]?.match(/(?<=^ {2})\S+( \S+)*/gm) ?? [];
  const name = ["command", "rowtrace", ...command].join(" ");
  const flags = entries("Options").flatMap((entry) =>
    (entry.match(/(?<!\S)--?[\w-]+/g) ?? []).map((flag) => `${name} ${flag}${entry.includes("<") ? " VALUE" : ""}`),
  );
  for (const [below = ""] of entries("Commands").map((entry) => entry.split(" "))) {
    if (below !== "help") flags.push(...(await commandLines([...command, below])));
  }
  return flags;
}

const exitLines = (): string[] => [
  ...Object.entries(EXIT).map(([name, code]) => `exit ${name} ${code}`),
  ...outcomeSchema.options.map((outcome) => `exit ${outcome} ${exitCodeOf({ outcome, stages: [] })}`),
];

test("every JSON field, route, flag, exit code and config key that was promised is still there", async () => {
  const keys = linesOf(
    "config ",
    configJsonSchema(() => ""),
    false,
  ).map((line) => line.replace(/ \.(\S+).*/, " $1"));
  const webhook = linesOf("webhook Notice", z.toJSONSchema(noticeSchema, { io: "input" }) as Schema, true);
  const offered = new Set([...apiLines(), ...webhook, ...(await commandLines([])), ...exitLines(), ...keys]);
  const promised = fs.readFileSync(FILE, "utf8").split("\n").filter(Boolean);
  if (process.env.npm_lifecycle_event === "contract") {
    fs.writeFileSync(FILE, `${[...new Set([...promised, ...offered])].sort().join("\n")}\n`);
  }

  expect(promised).toContain("json Run.ranges[].firstOffset string");
  expect(promised.filter((line) => !offered.has(line))).toEqual([]);
});
