import readline from "node:readline";
import { Writable } from "node:stream";
import { ServiceError } from "@/lib/service/errors";

/** Asks on standard error, so that standard output can still be redirected. */
export class Terminal {
  #echoes = true;
  readonly #input: readline.Interface;
  readonly #lines: AsyncIterator<string>;

  constructor() {
    // Readline still edits a hidden line, but what it would echo goes nowhere.
    const output = new Writable({
      write: (chunk: Buffer, _encoding, done) => {
        if (this.#echoes) process.stderr.write(chunk);
        done();
      },
    });
    this.#input = readline.createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
    this.#input.on("SIGINT", () => {
      this.close();
      process.kill(process.pid, "SIGINT");
    });
    this.#lines = this.#input[Symbol.asyncIterator]();
  }

  async ask(question: string): Promise<string> {
    this.#input.setPrompt(question);
    this.#input.prompt();
    return (await this.#answer()).trim();
  }

  async askHidden(question: string): Promise<string> {
    process.stderr.write(question);
    this.#echoes = false;
    try {
      return await this.#answer();
    } finally {
      this.#echoes = true;
      process.stderr.write("\n");
    }
  }

  close(): void {
    this.#input.close();
  }

  async #answer(): Promise<string> {
    const line = await this.#lines.next();
    if (line.done) throw new ServiceError("invalid", "No answer was given.");
    return line.value;
  }
}
