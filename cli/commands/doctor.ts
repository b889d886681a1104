import type { Command } from "commander";
import { checkInstallation } from "@/lib/setup/verbs/doctor";
import { DEFAULT_CONFIG_FILE, findConfigFile } from "../files";
import { EXIT, stopRequested, type ExitCode } from "../process";
import { renderCheckup } from "../render/checkup";
import { styleFor } from "../render/layout";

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

export function addDoctorCommand(program: Command, configHelp: string, finish: (code: ExitCode) => void): void {
  program
    .command("doctor")
    .description("try each read that a run makes, and print the grants and ACLs that are missing")
    .option("--config <file>", configHelp)
    .option("--pipeline <id>", "only this pipeline (default: all)")
    .option("--json", "print the result as one JSON object")
    .addHelpText("after", NOTES)
    .action(async (options: Options) => {
      finish(await doctor(options));
    });
}

async function doctor({ config, pipeline, json }: Options): Promise<ExitCode> {
  const controller = new AbortController();
  if (process.stderr.isTTY) console.error("Trying each read…");
  const file = findConfigFile(config) ?? DEFAULT_CONFIG_FILE;
  const checkup = await Promise.race([stopRequested(), checkInstallation(file, pipeline ?? null, controller.signal)]);
  if (!checkup) {
    controller.abort();
    console.error("The checks were cancelled.");
    return EXIT.cancelled;
  }
  const style = styleFor(process.stdout, process.env);
  process.stdout.write(json ? `${JSON.stringify(checkup)}\n` : renderCheckup(checkup, style, config));
  if (!checkup.ok) return EXIT.problem;
  const untried = checkup.pipelines.some(({ checks }) => checks.some(({ status }) => status === "not-tried"));
  return untried ? EXIT.cannotTell : EXIT.ok;
}
