import fs from "node:fs";
import { constants } from "node:os";
import { Command, InvalidArgumentError, Option } from "commander";
import { demo } from "./demo";
import type { Endpoints } from "./endpoints";
import { buildEstate, discoveringConfig } from "./estate";
import { generate } from "./generate/generate";
import { generateRoutes } from "./generate/routes";
import { parseSeeds } from "./generate/seeds";
import { formatHistory, formatTotals, passed } from "./generate/summary";
import { withLab } from "./harness/connections";
import type { AnyScenario } from "./harness/scenario";
import { inject, investigateArguments } from "./inject";
import { down, up } from "./lifecycle";
import { labPath } from "./paths";
import { findScenario, ALL_SCENARIOS, MAIN_SCENARIOS } from "./scenarios";
import { score } from "./score/score";
import { OLDEST_ENGINE, tryOnOldestEngine } from "./score/statements";
import { formatResults } from "./score/table";
import {
  CLICKHOUSE_WHEELS,
  isWholeServer,
  KAFKA_RELEASES,
  NEWEST,
  NEWEST_WHOLE_SERVER,
  type Versions,
} from "./versions";

const NEEDS_WHOLE_SERVER = `cannot be staged without replicas and asynchronous inserts. Use --clickhouse ${NEWEST_WHOLE_SERVER}.`;
const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

// A reader that has seen enough, such as `head`, must not break off a start halfway.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

function say(message: string): void {
  console.log(message);
}

/** The servers are detached and never see Ctrl-C, so a start that is interrupted has to stop them itself. */
async function upUnlessInterrupted(versions: Versions): Promise<Endpoints> {
  const controller = new AbortController();
  const interrupt = (signal: NodeJS.Signals): void => {
    process.exitCode = 128 + constants.signals[signal];
    controller.abort(new Error("Interrupted. Whatever this command had started is stopped."));
  };
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  try {
    const endpoints = await up({ progress: say, signal: controller.signal, versions });
    controller.signal.throwIfAborted();
    return endpoints;
  } catch (error) {
    throw controller.signal.aborted ? controller.signal.reason : error;
  } finally {
    for (const signal of INTERRUPTS) process.off(signal, interrupt);
  }
}

const shellQuote = (word: string): string => (/^[\w./:=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(text);
}

const program = new Command("npm run lab --").description(
  "Real Kafka, Connect and ClickHouse on loopback, and faults.",
);

/** A command that starts the lab, or replaces one of other versions. */
function labCommand(name: string): Command {
  const version = (flag: string, what: string, known: object, variable: string): Option =>
    new Option(`--${flag} <version>`, `the version of ${what}`).choices(Object.keys(known)).env(variable);
  return program
    .command(name)
    .addOption(version("clickhouse", "ClickHouse", CLICKHOUSE_WHEELS, "LAB_CLICKHOUSE"))
    .addOption(version("kafka", "the brokers", KAFKA_RELEASES, "LAB_KAFKA"));
}

/** Where no version is asked for, the newest on which the named scenarios can be staged. */
function versionsFor({ clickhouse, kafka = NEWEST.kafka }: Partial<Versions>, named: AnyScenario[] = []): Versions {
  const demanding = named.find(({ wholeServer }) => wholeServer);
  const versions = { clickhouse: clickhouse ?? (demanding ? NEWEST_WHOLE_SERVER : NEWEST.clickhouse), kafka };
  if (!demanding || isWholeServer(versions)) return versions;
  throw new Error(`${demanding.name} ${NEEDS_WHOLE_SERVER}`);
}

labCommand("up")
  .description("start the servers and return when they are ready")
  .action(async (options: Partial<Versions>) => {
    const { kafka, connect, clickhouse } = await upUnlessInterrupted(versionsFor(options));
    say(`  Kafka       ${kafka.brokers.join(", ")}`);
    say(`  Connect     ${connect.url}`);
    say(`  ClickHouse  ${clickhouse.nodes.join(", ")}`);
    if (clickhouse.balancerUrl) say(`  Balancer    ${clickhouse.balancerUrl}`);
    say(`  Accounts    ${labPath("endpoints.json")}`);
  });

program
  .command("down")
  .description("stop the servers")
  .action(async () => {
    const stopped = await down();
    say(stopped.length === 0 ? "The lab is not up" : `Stopped ${stopped.join(", ")}`);
  });

labCommand("scenario")
  .description("inject one fault and print the command that investigates it")
  .argument("<name>", ALL_SCENARIOS.map(({ name }) => name).join(", "))
  .action(async (name: string, options: Partial<Versions>) => {
    const scenario = findScenario(name);
    await upUnlessInterrupted(versionsFor(options, [scenario]));
    say(`Injecting ${name}: ${scenario.summary}`);
    const injection = await inject(scenario);
    for (const testCase of injection.cases) {
      say(`\n# ${testCase.name}: expect ${testCase.expected.outcome}`);
      say(["node", ...investigateArguments(injection, testCase)].map(shellQuote).join(" "));
    }
  });

labCommand("score")
  .description("investigate scenarios and compare the answers with their ground truth")
  .argument("[names...]", "the scenarios to score; all of them by default")
  .addOption(
    new Option("--readonly <level>", "read ClickHouse under this `readonly` alone, and not under both").choices([
      "1",
      "2",
    ]),
  )
  .option("--main", "where none is named, only the scenarios that depend most on the version")
  .option("--whole", "also every scenario that needs replicas or asynchronous inserts")
  .action(async (names: string[], options: Partial<Versions> & { readonly?: string; main?: true; whole?: true }) => {
    const named = [...new Set(names)].map(findScenario);
    const versions = versionsFor(options, named);
    const more = options.whole ? ALL_SCENARIOS.filter(({ wholeServer }) => wholeServer) : [];
    const chosen = named.length > 0 ? named : options.main ? MAIN_SCENARIOS : ALL_SCENARIOS;
    const wanted = [...chosen.filter((one) => !more.includes(one)), ...more];
    const leftOut = isWholeServer(versions) ? [] : wanted.filter(({ wholeServer }) => wholeServer);
    const scenarios = wanted.filter((one) => !leftOut.includes(one));
    await upUnlessInterrupted(versions);
    const results = await score(scenarios, options.readonly === undefined ? ["1", "2"] : [options.readonly], say);
    say(`\nOn ClickHouse ${versions.clickhouse} and Kafka ${versions.kafka}`);
    if (leftOut.length > 0)
      say(`Not scored: ${leftOut.map(({ name }) => name).join(", ")}. They ${NEEDS_WHOLE_SERVER}`);
    say(`\n${formatResults(results)}`);
    if (results.some(({ differences }) => differences.length > 0)) process.exitCode = 1;
  });

program
  .command("statements")
  .description(`run each kind of statement that Rowtrace has sent to this lab on ClickHouse ${OLDEST_ENGINE.version}`)
  .action(async () => {
    const trials = await tryOnOldestEngine();
    if (trials.length === 0)
      throw new Error("Rowtrace has sent nothing to this lab. First run: npm run lab -- score --clickhouse 24.8");
    const failed = trials.filter(({ error }) => error !== null);
    for (const { statement, error } of failed) say(`${statement}\n    ${error?.slice(0, 600) ?? ""}\n`);
    say(`${trials.length - failed.length} passed, ${failed.length} failed`);
    if (failed.length > 0) process.exitCode = 1;
  });

labCommand("generate")
  .description("build random histories, investigate each in three ways, and count false greens and false losses")
  .option("--seeds <list>", "seeds and ranges of seeds, such as 7 or 1-20,31", "1-200")
  .option("--routes", "build routes of views and rollups, in place of one table")
  .option("--parallel <count>", "how many histories run at once", positiveInteger, 6)
  .action(async (options: Partial<Versions> & { seeds: string; parallel: number; routes?: true }) => {
    const seeds = parseSeeds(options.seeds);
    await upUnlessInterrupted(versionsFor(options));
    const startedMs = Date.now();
    const results = await (options.routes ? generateRoutes : generate)(seeds, options.parallel, (result) => {
      say(formatHistory(result));
    });
    say(`\n${formatTotals(results, Date.now() - startedMs)}`);
    if (!results.every(passed)) process.exitCode = 1;
  });

labCommand("demo")
  .description("inject a few incidents among ordinary traffic, and write one config for them")
  .action(async (options: Partial<Versions>) => {
    await upUnlessInterrupted(versionsFor(options));
    const { configFile, incidentsFile } = await demo(say);
    say(`  Config      ${configFile}`);
    say(`  Incidents   ${incidentsFile}`);
  });

labCommand("estate")
  .description("make 30 pipelines, three of them in trouble, and write a config that discovers them")
  .action(async (options: Partial<Versions>) => {
    const endpoints = await upUnlessInterrupted(versionsFor(options));
    const { dropped, sales } = await withLab(buildEstate);
    const configFile = labPath("estate.yaml");
    fs.writeFileSync(configFile, discoveringConfig({ endpoints }), { mode: 0o600 });
    say(`  Config      ${configFile}`);
    say(`  Lost ids    81723, ${dropped.join(", ")}`);
    say(`  Low number  merchant 42 in ${sales.names.database}.revenue, today`);
  });

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode ??= 1;
}
