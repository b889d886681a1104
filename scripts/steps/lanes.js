import fs from "node:fs";
import path from "node:path";
import { announce, inRoot, writingTo } from "./commands.js";

/**
 * Runs two pieces of work at once without mixing their output: that of the second is held back in a file. Both run to
 * their end, and either can fail it.
 */
export async function sideBySide(first, secondName, second) {
  const name = path.join(".lab", `${secondName}.log`);
  fs.mkdirSync(inRoot(".lab"), { recursive: true });
  const log = fs.openSync(inRoot(name), "w");
  announce(`Meanwhile, writing to ${name}`);
  const [shown, held] = await Promise.allSettled([first(), writingTo(log, second)]);
  fs.closeSync(log);
  // People read the end of the output, so a half that passed must not bury one that failed.
  if (shown.status === "rejected" && held.status === "fulfilled") announce(`The checks in ${name} passed`);
  else process.stdout.write(fs.readFileSync(inRoot(name)));
  const failure = [shown, held].find(({ status }) => status === "rejected");
  if (failure) throw failure.reason;
}
