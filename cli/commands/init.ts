import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import type { InitRequest } from "@/lib/model/init";
import { ServiceError } from "@/lib/service/errors";
import { draftConfig, RequestError } from "@/lib/setup/verbs/draft-config";
import { DEFAULT_CONFIG_FILE, inPackage } from "../files";
import { addConnectionFlags, flagOf } from "../init/flags";
import { checkOutput, writeOutput } from "../init/output";
import { RequestReader, type Flags } from "../init/request";
import { EXIT, type ExitCode } from "../process";
import { renderDraft, renderUnreachable } from "../render/init";
import { styleFor } from "../render/layout";
import { repeated, unlessStopped } from "../run-command";
import { Terminal } from "../terminal";

const NOTES = `
A <place> is env:NAME, file:PATH or none. The config refers to it, and never holds the secret.
On a terminal, whatever is missing is asked for.

Examples:
  rowtrace init --kafka 127.0.0.1:9092 --connect http://127.0.0.1:8083 --clickhouse http://127.0.0.1:8123
  rowtrace init --ca ca.pem --kafka broker:9093 --kafka-tls --kafka-sasl scram-sha-512 --kafka-user rowtrace \\
    --connect https://connect:8083 --clickhouse https://clickhouse:8443 --clickhouse-user rowtrace

Exit codes:
  0  a config with at least one pipeline was written
  1  a system could not be read, or no pipeline was found
  2  bad usage`;

// A path on the command line starts at the working directory instead.
const CONFIG_RELATIVE = /: a relative one starts at .*/;
// The example of a key, as in `url: "…"` or `brokers: ["…"]`. A flag takes only its value.
const CONFIG_EXAMPLE = /(?:, as in|:) \w+: \[?"([^"]+)"\]?$/;

type Options = Flags & { output: string; force?: boolean };

export function addInitCommand(program: Command, finish: (code: ExitCode) => void): void {
  const command = program
    .command("init")
    .description("find the ClickHouse sink connectors and Kafka tables, and write a config for them")
    .option("--output <file>", "where to write it; - prints it", DEFAULT_CONFIG_FILE)
    .option("--force", "replace the file if it exists")
    .option("--connector <name>", "only this connector; repeat it for more", repeated)
    .option("--ca <file>", "a private CA, for every connection that is encrypted")
    .addHelpText("after", NOTES)
    .action((options: Options) => init(options).then(finish));
  addConnectionFlags(command);
}

async function init(options: Options): Promise<ExitCode> {
  const { output, force = false } = options;
  const file = output === "-" ? null : output;
  if (file !== null) checkOutput(file, force);
  const terminal = process.stdin.isTTY && process.stderr.isTTY ? new Terminal() : null;
  const reader = new RequestReader(options, process.env, terminal);
  const answers = await reader.read().finally(() => terminal?.close());
  // The copy that this installation came with, so that it needs no network and fits this version.
  const schema = pathToFileURL(inPackage("rowtrace.schema.json")).href;
  const request: InitRequest = { ...answers, file: path.resolve(file ?? DEFAULT_CONFIG_FILE), schema };

  if (process.stderr.isTTY) console.error("Finding the pipelines, and sampling their topics…");
  const result = await unlessStopped("Cancelled. Nothing was written.", (signal) =>
    draftConfig(request, { ...process.env, ...reader.typed }, signal).catch(inTermsOfFlags),
  );
  if (!result.ok) {
    process.stderr.write(renderUnreachable(result.unreachable, styleFor(process.stderr, process.env)));
    return EXIT.problem;
  }
  if (file === null) process.stdout.write(result.text);
  else writeOutput(file, result.text, force);
  const report = file === null ? process.stderr : process.stdout;
  report.write(renderDraft(result, { file, unset: Object.keys(reader.typed) }, styleFor(report, process.env)));
  return result.pipelines.length > 0 ? EXIT.ok : EXIT.problem;
}

function inTermsOfFlags(error: unknown): never {
  if (!(error instanceof RequestError)) throw error;
  const lines = error.mistakes.map(
    ({ system, key, text }) =>
      `${flagOf(system, key) ?? `--${system}`}: ${text.replace(CONFIG_RELATIVE, ".").replace(CONFIG_EXAMPLE, ", such as $1")}`,
  );
  throw new ServiceError("invalid", lines.join("\n"));
}
