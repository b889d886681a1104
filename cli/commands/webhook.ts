import type { Command } from "commander";
import { closeContext, openContext } from "@/lib/service/context";
import { testWebhooks } from "@/lib/watch/verbs/deliver";
import { findConfigFile } from "../files";
import { EXIT, type ExitCode } from "../process";
import { neutralise } from "../render/layout";

const NOTES = `
Exit codes:
  0  every webhook took the message
  1  one did not
  2  bad usage or config`;

export function addWebhookCommands(program: Command, configHelp: string, exitWith: (code: ExitCode) => void): void {
  program
    .command("webhook")
    .description("try the webhooks that alerts go to")
    .command("test")
    .description("send a test message, once")
    .argument("[names...]", "connections of the kind webhook (default: all of them)")
    .option("--config <file>", configHelp)
    .addHelpText("after", NOTES)
    .action(async (names: string[], options: { config?: string }) => {
      const ctx = await openContext({ configFile: findConfigFile(options.config) });
      try {
        const results = await testWebhooks(ctx, names);
        for (const { webhook, error } of results) console.log(neutralise(`${webhook}: ${error ?? "delivered"}`));
        exitWith(results.every(({ error }) => error === null) ? EXIT.ok : EXIT.problem);
      } finally {
        await closeContext(ctx);
      }
    });
}
