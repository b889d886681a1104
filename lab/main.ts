import { constants } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { demo } from "./demo";
import type { Endpoints } from "./endpoints";
import { generate } from "./generate/generate";
import { parseSeeds } from "./generate/seeds";
import { formatHistory, formatTotals, passed } from "./generate/summary";
import { inject, investigateArguments } from "./inject";
import { down, up } from "./lifecycle";
import { labPath } from "./paths";
import { findScenario, ALL_SCENARIOS } from "./scenarios";
import { score } from "./score/score";
import { formatResults } from "./score/table";

const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

// A reader that has seen enough, such as `head`, must not break off a start halfway.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

function say(message: string): void {
  console.log(message);
}

/** The servers are detached and never see Ctrl-C, so a start that is interrupted has to stop them itself. */
async function upUnlessInterrupted(): Promise<Endpoints> {
  const controller = new AbortController();
  const interrupt = (signal: NodeJS.Signals): void => {
    process.exitCode = 128 + constants.signals[signal];
    controller.abort(new Error("Interrupted. Whatever this command had started is stopped."));
  };
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  try {
    const endpoints = await up({ progress: say, signal: controller.signal });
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

program
  .command("up")
  .description("start the servers and return when they are ready")
  .action(async () => {
    const { kafka, connect, clickhouse } = await upUnlessInterrupted();
    say(`  Kafka       ${kafka.brokers.join(", ")}`);
    say(`  Connect     ${connect.url}`);
    say(`  ClickHouse  ${clickhouse.nodes.join(", ")}`);
    say(`  Accounts    ${labPath("endpoints.json")}`);
  });

program
  .command("down")
  .description("stop the servers")
  .action(async () => {
    const stopped = await down();
    say(stopped.length === 0 ? "The lab is not up" : `Stopped ${stopped.join(", ")}`);
  });

program
  .command("scenario")
  .description("inject one fault and print the command that investigates it")
  .argument("<name>", ALL_SCENARIOS.map(({ name }) => name).join(", "))
  .action(async (name: string) => {
    const scenario = findScenario(name);
    await upUnlessInterrupted();
    say(`Injecting ${name}: ${scenario.summary}`);
    const injection = await inject(scenario);
    for (const testCase of injection.cases) {
      say(`\n# ${testCase.name}: expect ${testCase.expected.outcome}`);
      say(["node", ...investigateArguments(injection, testCase)].map(shellQuote).join(" "));
    }
  });

program
  .command("score")
  .description("investigate scenarios and compare the answers with their ground truth")
  .argument("[names...]", "the scenarios to score; all of them by default")
  .action(async (names: string[]) => {
    const scenarios = names.length === 0 ? ALL_SCENARIOS : [...new Set(names)].map(findScenario);
    await upUnlessInterrupted();
    const results = await score(scenarios, say);
    say(`\n${formatResults(results)}`);
    if (results.some(({ differences }) => differences.length > 0)) process.exitCode = 1;
  });

program
  .command("generate")
  .description("build random histories, investigate each in three ways, and count false greens and false losses")
  .option("--seeds <list>", "seeds and ranges of seeds, such as 7 or 1-20,31", "1-200")
  .option("--parallel <count>", "how many histories run at once", positiveInteger, 6)
  .action(async (options: { seeds: string; parallel: number }) => {
    const seeds = parseSeeds(options.seeds);
    await upUnlessInterrupted();
    const startedMs = Date.now();
    const results = await generate(seeds, options.parallel, (result) => {
      say(formatHistory(result));
    });
    say(`\n${formatTotals(results, Date.now() - startedMs)}`);
    if (!results.every(passed)) process.exitCode = 1;
  });

program
  .command("demo")
  .description("inject a few incidents among ordinary traffic, and write one config for them")
  .action(async () => {
    await upUnlessInterrupted();
    const { configFile, incidentsFile } = await demo(say);
    say(`  Config      ${configFile}`);
    say(`  Incidents   ${incidentsFile}`);
  });

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode ??= 1;
}
