import fs from "node:fs";
import path from "node:path";
import { announce, inRoot, writingTo } from "./commands.js";

/**
 * Runs pieces of work at once without mixing their output: that of the `others` is held back, in a file named after each.
 * All run to their end, and any can fail it.
 */
export async function sideBySide(first, others) {
  fs.mkdirSync(inRoot(".lab"), { recursive: true });
  const files = Object.keys(others).map((name) => path.join(".lab", `${name}.log`));
  announce(`Meanwhile, writing to ${files.join(" and ")}`);
  const holdBack = (work, index) => {
    const log = fs.openSync(inRoot(files[index]), "w");
    return writingTo(log, work).finally(() => fs.closeSync(log));
  };
  const results = await Promise.allSettled([first(), ...Object.values(others).map(holdBack)]);
  const failure = results.find(({ status }) => status === "rejected");
  for (const [index, file] of files.entries()) {
    // People read the end of the output, so work that passed must not bury work that failed.
    if (failure && results[index + 1].status === "fulfilled") announce(`The checks in ${file} passed`);
    else process.stdout.write(fs.readFileSync(inRoot(file)));
  }
  if (failure) throw failure.reason;
}
