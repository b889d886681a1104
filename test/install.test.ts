import fs from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { EXIT } from "@/cli/process";
import { readCertificates, readClickHouseHttpsUrl, readSecureKafka } from "@/lab";
import { PROJECT_DIR } from "@/lab/paths";
import { waitFor } from "@/lab/wait";
import type { Checkup } from "@/lib/model/checkup";
import type { Run } from "@/lib/model/run";
import type { RunSummary } from "@/lib/model/run-state";
import { Bench } from "./support/bench";
import { dashboardOf } from "./support/command";
import { refusingAddress } from "./support/listener";
import { InstalledPackage } from "./support/package";
import { countsOf, placesIn, placesOf } from "./support/run";

const bench = new Bench();
const rowtrace = new InstalledPackage();

// INSTALL_SPEC is anything that `npm install` takes, such as a git URL. That may build and compile for minutes.
beforeAll(() => rowtrace.install(process.env.INSTALL_SPEC), 3_600_000);

afterAll(() => {
  rowtrace.remove();
});

const read = (name: string): string => fs.readFileSync(path.join(rowtrace.home, name), "utf8");
const getJson = async <Body>(url: string): Promise<Body> => (await (await fetch(url)).json()) as Body;

/** A page's HTML, once each script, style sheet and font that it names has loaded. */
async function loadPage(address: string, page: string): Promise<string> {
  const response = await fetch(address + page);
  expect(response.status, page).toBe(200);
  const html = await response.text();
  const assets = [...new Set(html.match(/\/_next\/static\/[^"\\]+/g))];
  expect(assets.some((asset) => asset.endsWith(".css"))).toBe(true);
  for (const asset of assets) expect((await fetch(address + asset, { method: "HEAD" })).status, asset).toBe(200);
  return html;
}

test("the package holds what a user needs, and nothing of the lab, the tests or this machine", () => {
  const files = rowtrace.files().filter((name) => !name.startsWith("node_modules/"));
  expect([...new Set(files.map((name) => name.split("/")[0]))].sort()).toEqual([
    ...["CHANGELOG.md", "LICENSE", "README.md", "bin", "demo", "dist", "docs"],
    ...["package.json", "rowtrace.example.yaml", "rowtrace.schema.json"],
  ]);
  const own = files.filter((name) => !name.includes("/node_modules/"));
  expect(own.filter((name) => /\blab\b|\.(test|spec|fixture)\.|\.env/.test(name))).toEqual([]);
  expect(files.filter((name) => name.endsWith(".node"))).toEqual([]);
  const spellings = [`"${PROJECT_DIR}"`, `"${PROJECT_DIR}/`, `file://${PROJECT_DIR}/`, "_cacache/tmp"];
  expect(own.filter((name) => spellings.some((spelling) => read(name).includes(spelling)))).toEqual([]);

  const named = new Set(read("dist/cli.cjs").match(/(?<![\w/!])docs\/[a-z-]+\.md/g));
  expect(named.size).toBeGreaterThan(0);
  expect([...named].filter((page) => !files.includes(page))).toEqual([]);

  // The bundle names the file that each of its parts came from, and the server has its packages in a folder.
  const bundles = files.filter((name) => name.startsWith("dist/cli"));
  expect(bundles).toContain("dist/cli-mysql2.cjs");
  const sources = [...bundles.flatMap((name) => read(name).match(/^\/\/ .*node_modules\/.*/gm) ?? []), ...files];
  const bundled = new Set(
    sources
      .filter((name) => !name.includes("/.next/") && !name.includes("/next/dist/"))
      .flatMap((name) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(name)?.[1] ?? []),
  );
  const licences = read("dist/THIRD-PARTY-LICENSES.txt");
  expect([...bundled]).toContain("kafkajs");
  const expected = [...bundled, "next", "recharts", "@fontsource-variable/inter"];
  expect(expected.filter((name) => !licences.includes(`\n=== ${name} `))).toEqual([]);
});

test("demo shows the recorded incidents, and leaves the user's config and store alone", async () => {
  const temporary = fs.mkdtempSync(path.join(rowtrace.folder, "tmp-"));
  const before = fs.readdirSync(rowtrace.folder);
  const demo = rowtrace.start(["demo", "--port", "0"], {
    TMPDIR: temporary,
    ROWTRACE_CONFIG: "missing.yaml",
    ROWTRACE_DATA_DIR: "mine",
    ROWTRACE_STORE_URL: `postgres://nobody@${await refusingAddress()}/none`,
  });
  const address = await dashboardOf(demo);

  const { runs } = await getJson<{ runs: RunSummary[] }>(`${address}/api/v1/runs`);
  expect(runs).toHaveLength(fs.readdirSync(path.join(PROJECT_DIR, "demo")).length);
  const troubled = runs.filter(({ result }) => result?.outcome !== "all-accounted-for");
  const { incidents } = await getJson<{ incidents: { id: string }[] }>(`${address}/api/v1/incidents`);
  expect(incidents).toHaveLength(troubled.length);
  expect(await loadPage(address, `/incidents/${incidents[0]?.id}`)).toContain("missing");

  demo.process.kill("SIGINT");
  expect(await demo.exitCode).toBe(EXIT.ok);
  expect([fs.readdirSync(rowtrace.folder), fs.readdirSync(temporary)]).toEqual([before, []]);
});

test("init, doctor, investigate and serve find a silent drop over TLS and SCRAM, with the least privileges", async () => {
  const { pipeline, window, batch } = await bench.refusedBatch("install");
  const { connect, clickhouse } = bench.lab.endpoints;
  const kafka = readSecureKafka();
  const secrets = { KAFKA_PASSWORD: kafka.password, CH_PASSWORD: clickhouse.reader.password };
  let printed = "";
  const run = async (exitCode: number, ...args: string[]): Promise<string> => {
    const command = rowtrace.start(args, secrets);
    const ended = await command.exitCode;
    const { stdout, stderr } = command.output;
    expect(ended, stdout + stderr).toBe(exitCode);
    printed += stdout + stderr;
    return stdout;
  };
  const expectTheDrop = (found: Run): void => {
    expect(found.outcome).toBe("rows-missing");
    expect(countsOf(found)).toEqual({ total: 11, present: 8, lost: 3 });
    expect(placesIn(found, "lost")).toEqual(placesOf(batch));
    expect(found.stages.filter(({ status }) => status === "unknown")).toEqual([]);
  };

  await run(
    EXIT.ok,
    ...["init", "--ca", readCertificates().ca, "--connector", pipeline.names.connector, "--connect", connect.url],
    ...["--kafka", kafka.saslSsl, "--kafka-tls", "--kafka-sasl", "scram-sha-512", "--kafka-user", kafka.username],
    ...["--clickhouse", readClickHouseHttpsUrl(), "--clickhouse-user", clickhouse.reader.username],
  );
  printed += fs.readFileSync(path.join(rowtrace.folder, "rowtrace.yaml"), "utf8");

  const checkup = JSON.parse(await run(EXIT.ok, "doctor", "--json")) as Checkup;
  expect(checkup).toMatchObject({ ok: true, grants: [], pipelines: [{}] });
  const asked = { pipeline: checkup.pipelines[0]?.pipeline ?? "", ...window };

  const flags = Object.entries(asked).flatMap(([name, value]) => [`--${name}`, value]);
  const investigated = JSON.parse(await run(EXIT.problem, "investigate", ...flags, "--json")) as Run;
  expectTheDrop(investigated);
  expect(investigated.coverage.byIdentity).toBe(11);

  const server = rowtrace.start(["serve", "--port", "0"], secrets);
  const address = await dashboardOf(server);
  expect(await loadPage(address, `/runs/${investigated.id}`)).toContain(investigated.verdict.headline);
  const started = await fetch(`${address}/api/v1/runs`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(asked),
  });
  const result = address + (started.headers.get("location") ?? "");
  await waitFor("the server's own run", async () => (await fetch(result)).status !== 202);
  expectTheDrop(await getJson<Run>(result));
  server.process.kill("SIGTERM");
  expect(await server.exitCode).toBe(EXIT.ok);

  printed += server.output.stdout + server.output.stderr;
  for (const secret of Object.values(secrets)) expect(printed.includes(secret)).toBe(false);
});
