import type { Command } from "commander";
import { checkInstallation } from "@/lib/setup/verbs/doctor";
import { CONFIG_HELP, DEFAULT_CONFIG_FILE, findConfigFile } from "../files";
import { EXIT, type ExitCode } from "../process";
import { renderCheckup } from "../render/checkup";
import { printAnswer, unlessStopped } from "../run-command";

const NOTES = `
Exit codes:
  0  no problem, though there may be warnings
  1  a problem was found
  2  bad usage or config
  3  no problem was found, but a check could not be tried`;

interface Options {
  config?: string;
  pipeline?: string;
  json?: boolean;
}

export function addDoctorCommand(program: Command, finish: (code: ExitCode) => void): void {
  program
    .command("doctor")
    .description("try each read that a run makes, and print the grants and ACLs that are missing")
    .option("--config <file>", CONFIG_HELP)
    .option("--pipeline <id>", "only this pipeline (default: all)")
    .option("--json", "print the result as one JSON object")
    .addHelpText("after", NOTES)
    .action((options: Options) => doctor(options).then(finish));
}

async function doctor({ config, pipeline, json }: Options): Promise<ExitCode> {
  if (process.stderr.isTTY) console.error("Trying each read…");
  const file = findConfigFile(config) ?? DEFAULT_CONFIG_FILE;
  const checkup = await unlessStopped("The checks were cancelled.", (signal) =>
    checkInstallation(file, pipeline ?? null, signal),
  );
  if (!checkup) return EXIT.cancelled;
  printAnswer(checkup, json, (style) => renderCheckup(checkup, style, config));
  if (!checkup.ok) return EXIT.problem;
  const untried = checkup.pipelines.some(({ checks }) => checks.some(({ status }) => status === "not-tried"));
  return untried ? EXIT.cannotTell : EXIT.ok;
}
