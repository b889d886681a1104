import readline from "node:readline";
import { Writable } from "node:stream";
import type { Command } from "commander";
import { hashNewPassword } from "@/lib/service/auth/hash-new-password";
import { ServiceError } from "@/lib/service/errors";
import { readInputFile } from "../read-file";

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
  // Readline still edits the line, but what it would echo goes nowhere.
  const nowhere = new Writable({
    write: (_chunk, _encoding, done) => {
      done();
    },
  });
  const terminal = readline.createInterface({ input: process.stdin, output: nowhere, terminal: true, historySize: 0 });
  terminal.on("SIGINT", () => {
    terminal.close();
    process.kill(process.pid, "SIGINT");
  });
  const lines = terminal[Symbol.asyncIterator]();
  const ask = async (prompt: string): Promise<string> => {
    process.stderr.write(prompt);
    const line = await lines.next();
    process.stderr.write("\n");
    if (line.done) throw new ServiceError("invalid", "No password was given.");
    return line.value;
  };
  try {
    const password = await ask("Password: ");
    if ((await ask("Again: ")) !== password) throw new ServiceError("invalid", "The two differ. Run this again.");
    return password;
  } finally {
    terminal.close();
  }
}
