import { Command, CommanderError, Option } from "commander";
import { JOURNEY_GROUPS } from "@/lib/model/journey";
import { isServiceError, isStoreError } from "@/lib/service/errors";
import manifest from "../package.json";
import { addDoctorCommand, review, type ReviewOptions } from "./commands/checks";
import { addHashPasswordCommand, addTokenCommands } from "./commands/credentials";
import { addExportCommand, addImportCommand } from "./commands/export-import";
import { addInitCommand } from "./commands/init";
import { investigate, type InvestigateOptions } from "./commands/investigate";
import { addQuestionCommands } from "./commands/questions";
import { addReplayCommands, OFFSETS_HELP, TOPIC_HELP } from "./commands/replay";
import { addDemoCommand, serve } from "./commands/serve";
import { addDeleteCommand, showJourneys, showPlan } from "./commands/stored-runs";
import { addWebhookCommands } from "./commands/webhook";
import { CONFIG_HELP, inPackage, STORE_CONFIG_HELP } from "./files";
import { EXIT, type ExitCode } from "./process";
import { neutralise } from "./render/layout";
import { repeated, Stopped } from "./run-command";

const INVESTIGATE_NOTES = `
Examples:
  rowtrace investigate --pipeline orders --last 2h
  rowtrace investigate --pipeline orders --from "2026-12-24 01:00" --to now --ids sent.csv
  rowtrace investigate --pipeline works --last 1d --adapter-log adapter.log --adapter-log adapter-0.log.gz

Exit codes:
  0  all accounted for, and no stage failing
  1  a problem was found
  2  bad usage or config
  3  cannot tell`;
const REVIEW_NOTES = `
Exit codes:
  0  every check is clear
  1  a risk was found
  2  bad usage or config
  3  no risk was found, but a check could not be made`;
const RUN_HELP = "the id of a stored run";

export async function runProgram(args: string[]): Promise<ExitCode> {
  let code: ExitCode = EXIT.ok;
  const finish = (result: ExitCode): void => {
    code = result;
  };
  const program = new Command("rowtrace")
    .description(manifest.description)
    .version(manifest.version)
    .showHelpAfterError("Add --help to see the options.")
    .addHelpText("after", `\nThe docs are in ${inPackage("docs")}`)
    .exitOverride();
  let commandOptions: readonly Option[] = [];
  program.hook("preAction", (_program, command) => {
    commandOptions = command.options;
  });

  addQuestionCommands(program, finish);

  program
    .command("investigate")
    .description("account for every record of a pipeline in a time window")
    .option("--config <file>", CONFIG_HELP)
    .requiredOption("--pipeline <id>", "a pipeline in the config")
    .option("--from <time>", "the start of the window, included")
    .option("--to <time>", "the end of the window, not included")
    .option("--last <duration>", "in place of --from and --to: 15m, 2h, 1d")
    .option("--timezone <zone>", "for times that name no zone (default: the pipeline's)")
    .option("--topic <name>", TOPIC_HELP)
    .option("--offsets <list>", OFFSETS_HELP)
    .option("--count <n>", "how many records upstream produced in the window")
    .option("--ids <file>", "the ids that upstream produced; - reads standard input")
    .option("--id-column <name>", "the heading or number of the column that holds the ids")
    .option(
      "--adapter-log <file>",
      "canal-adapter's log, plain or gzipped; repeat it for more files; - reads standard input",
      repeated,
    )
    .option("--json", "print the run as one JSON object")
    .addHelpText("after", INVESTIGATE_NOTES)
    .action((options: InvestigateOptions) => investigate(options).then(finish));

  program
    .command("plan")
    .description("show how to get a run's missing rows back")
    .argument("<run>", RUN_HELP)
    .option("--config <file>", STORE_CONFIG_HELP)
    .option("--json", "print the plan as one JSON object")
    .addOption(new Option("--csv <list>", "print one of its lists as CSV").choices(["ranges", "ids"]).conflicts("json"))
    .action(showPlan);

  program
    .command("journeys")
    .description("show how far each of a run's ids got, trouble first")
    .argument("<run>", RUN_HELP)
    .option("--config <file>", STORE_CONFIG_HELP)
    .option("--bucket <name>", `only these: ${JOURNEY_GROUPS.join(", ")}`)
    .option("--search <text>", "only ids that contain this")
    .option("--json", "print them as a JSON list")
    .addOption(new Option("--csv", "print them as CSV").conflicts("json"))
    .action(showJourneys);

  program
    .command("review")
    .description("look for settings that could lose rows, before any incident")
    .option("--config <file>", CONFIG_HELP)
    .requiredOption("--pipeline <id>", "a pipeline in the config")
    .option("--json", "print the review as one JSON object")
    .addHelpText("after", REVIEW_NOTES)
    .action((options: ReviewOptions) => review(options).then(finish));

  addInitCommand(program, finish);
  addDoctorCommand(program, finish);
  addReplayCommands(program, finish);
  addDeleteCommand(program);
  addHashPasswordCommand(program);
  addTokenCommands(program);
  addWebhookCommands(program, finish);

  program
    .command("serve")
    .description("serve the dashboard, and watch the pipelines that ask for it")
    .option("--config <file>", CONFIG_HELP)
    .option("--host <address>", "the address to listen on; any but loopback takes sign-in", "127.0.0.1")
    .option("--port <number>", "0 takes any free port", "3000")
    .option("--log-level <level>", "debug, info, warn, error or silent (default: $ROWTRACE_LOG_LEVEL, then info)")
    .action(serve);

  addDemoCommand(program);
  addExportCommand(program);
  addImportCommand(program);

  try {
    await program.parseAsync(args, { from: "user" });
    return code;
  } catch (error) {
    return report(error, commandOptions);
  }
}

function report(error: unknown, options: readonly Option[]): ExitCode {
  // Commander has printed its own message. It also throws after --help and --version.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  if (error instanceof Stopped) {
    console.error(error.message);
    return EXIT.cancelled;
  }
  if (!isServiceError(error)) {
    console.error("Rowtrace failed:", isStoreError(error) ? neutralise(error.message) : error);
    return EXIT.cannotTell;
  }
  // A verb's fields are named like the options that fill them, but for the file of --ids.
  const field = error.field === "idsFile" ? "ids" : error.field;
  const flag = options.find((option) => option.attributeName() === field)?.long;
  const message = error.message.split("\n").map(neutralise).join("\n");
  console.error(flag ? `${flag}: ${message}` : message);
  return EXIT.usage;
}
