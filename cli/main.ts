import { format } from "node:util";
import { beRunner } from "@/lib/runs/runners/be-runner";
import { AS_RUNNER } from "./process";
import { runProgram } from "./program";

// Node's own code for a crash is 1, which a script would read as "a problem was found".
process.on("uncaughtException", (error) => {
  // Not through the console, which `serve` hands to a log that may be silent.
  process.stderr.write(`${format("Rowtrace failed:", error)}\n`);
  process.exit(3);
});

for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    // A reader such as `head` has all that it wants. The exit code still stands.
    if (error.code !== "EPIPE") throw error;
  });
}

async function main(args: string[]): Promise<never> {
  if (args[0] === AS_RUNNER && process.send !== undefined) {
    await beRunner();
    process.exit(0);
  }
  const code = await runProgram(args);

  // A socket to a dead source could keep the process alive, so it exits by itself, once the pipes have taken everything.
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
  process.exit(code);
}

// A rejection reaches the handler above.
void main(process.argv.slice(2));
