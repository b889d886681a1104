import fs from "node:fs";
import type { Command } from "commander";
import { MAX_SAVED_BYTES, saveMissing, scriptForMissing } from "@/lib/runs/verbs/replay";
import type { ServiceContext } from "@/lib/service/context";
import { formatCount, listed, plural } from "@/lib/wording/count";
import { CONFIG_HELP, readInputFile } from "../files";
import { EXIT, stopSignal, type ExitCode } from "../process";
import { neutralise } from "../render/layout";
import { withConfig, type CommonOptions } from "../run-command";

export const TOPIC_HELP = "only this one of the pipeline's topics";
export const OFFSETS_HELP = "also take in these offsets, whatever their timestamps: 0:5-7,2:40-52";

export function addReplayCommands(program: Command, finish: (code: ExitCode) => void): void {
  const replay = program
    .command("replay")
    .description("prepare a recovery plan's replay; neither command writes to Kafka");
  const command = (name: string, description: string): Command =>
    replay
      .command(name)
      .description(description)
      .option("--config <file>", CONFIG_HELP)
      .requiredOption("--pipeline <id>", "a pipeline in the config")
      .requiredOption("--from <time>", "the start of the window, included")
      .requiredOption("--to <time>", "the end of the window, not included")
      .option("--topic <name>", TOPIC_HELP)
      .option("--offsets <list>", OFFSETS_HELP);
  command("save", "save a window's missing records to files in this folder").action(
    ({ config, ...input }: CommonOptions) => withConfig(config, (ctx) => save(ctx, input)).then(finish),
  );
  command("script", "print kcat commands that send those of a file's records that are still missing")
    .argument("<file>", "a file that `replay save` wrote")
    .action((file: string, { config, ...input }: CommonOptions) =>
      withConfig(config, (ctx) => printScript(ctx, input, file)).then(finish),
    );
}

async function save(ctx: ServiceContext, input: object): Promise<ExitCode> {
  const opened = new Map<string, number>();
  const append = (name: string, line: string): void => {
    if (!opened.has(name)) {
      // An editor may have left the last line unended.
      const start = fs.existsSync(name) ? "\n" : "";
      opened.set(name, fs.openSync(name, "a", 0o600));
      line = start + line;
    }
    fs.appendFileSync(opened.get(name) ?? name, line);
  };
  const read = async (name: string): Promise<Uint8Array> =>
    fs.existsSync(name) ? readInputFile(name, null, MAX_SAVED_BYTES) : new Uint8Array();
  const { run, files, problems } = await saveMissing(ctx, input, { read, append }, stopSignal());
  for (const descriptor of opened.values()) fs.closeSync(descriptor);
  for (const { name, added, kept } of files) {
    const before = kept > 0 ? `, beside the ${formatCount(kept)} that it had` : "";
    console.log(`Saved ${plural(added, "record")} to ${name}${before}.`);
  }
  if (files.length === 0) console.log(neutralise(`There is nothing to save. ${run.verdict.headline}`));
  for (const problem of problems) console.error(neutralise(problem));
  return problems.length > 0 || (files.length === 0 && run.accounting?.unknown !== 0) ? EXIT.cannotTell : EXIT.ok;
}

async function printScript(ctx: ServiceContext, input: object, name: string): Promise<ExitCode> {
  // What the command line redirects to was made with the user's own mask, and is about to hold payloads.
  if (fs.fstatSync(process.stdout.fd).isFile()) fs.fchmodSync(process.stdout.fd, 0o600);
  const bytes = await readInputFile(name, null, MAX_SAVED_BYTES);
  const { run, script, counts, unseen } = await scriptForMissing(ctx, input, { name, bytes }, stopSignal());
  const { send, arrived, waiting, held } = counts;
  const others = [
    arrived > 0 && `${formatCount(arrived)} that arrived`,
    waiting > 0 && `${formatCount(waiting)} on the way`,
    held > 0 && `${formatCount(held)} that may not be missing, or cannot be sent safely`,
  ].filter((part) => part !== false);
  console.error(`${plural(send, "record")} to send.${others.length > 0 ? ` Left out: ${listed(others)}.` : ""}`);
  if (held > 0) {
    const why = unseen
      ? "The topic could not be searched to its end for an earlier replay. Give the pipeline an `identity`, or raise `limits.maxScannedRecords`."
      : `${run.verdict.headline} ${run.verdict.detail}`;
    console.error(neutralise(`Run ${run.id}: ${why}`));
  }
  if (held > 0 && send === 0) return EXIT.cannotTell;
  process.stdout.write(script);
  return EXIT.ok;
}
