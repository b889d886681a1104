import type { Command } from "commander";
import { hashNewPassword } from "@/lib/access/verbs/sign-in";
import { ServiceError } from "@/lib/service/errors";
import { readInputFile } from "../files";
import { Terminal } from "../terminal";

const MOST_PIPED_BYTES = 65_536;

export function addHashPasswordCommand(program: Command): void {
  program
    .command("hash-password")
    .description("print an account's passwordHash, for a password that is typed or piped in")
    .action(async () => {
      console.log(
        await hashNewPassword(
          process.stdin.isTTY ? await askTwice() : await readInputFile("-", null, MOST_PIPED_BYTES),
        ),
      );
    });
}

async function askTwice(): Promise<string> {
  const terminal = new Terminal();
  try {
    const password = await terminal.askHidden("Password: ");
    if ((await terminal.askHidden("Again: ")) !== password)
      throw new ServiceError("invalid", "The two differ. Run this again.");
    return password;
  } finally {
    terminal.close();
  }
}
