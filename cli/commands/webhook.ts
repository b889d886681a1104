import type { Command } from "commander";
import { testWebhooks } from "@/lib/watch/verbs/deliver";
import { CONFIG_HELP, findConfigFile } from "../files";
import { EXIT, type ExitCode } from "../process";
import { neutralise } from "../render/layout";
import { withContext, type CommonOptions } from "../run-command";

const WEBHOOK_NOTES = `
Exit codes:
  0  every webhook took the message
  1  one did not
  2  bad usage or config`;

export function addWebhookCommands(program: Command, finish: (code: ExitCode) => void): void {
  program
    .command("webhook")
    .description("try the webhooks that alerts go to")
    .command("test")
    .description("send a test message, once")
    .argument("[names...]", "connections of the kind webhook (default: all of them)")
    .option("--config <file>", CONFIG_HELP)
    .addHelpText("after", WEBHOOK_NOTES)
    .action(async (names: string[], options: CommonOptions) => {
      await withContext({ configFile: findConfigFile(options.config) }, async (ctx) => {
        const results = await testWebhooks(ctx, names);
        for (const { webhook, error } of results) console.log(neutralise(`${webhook}: ${error ?? "delivered"}`));
        finish(results.every(({ error }) => error === null) ? EXIT.ok : EXIT.problem);
      });
    });
}
