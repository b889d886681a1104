import fs from "node:fs";
import path from "node:path";
import { announce, inRoot, writingTo } from "./commands.js";

/** Runs `work` with its output held back in a file, and prints that once `turn` has come. */
async function heldBack(name, work, turn) {
  const file = inRoot(".lab", `${name}.log`);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const log = fs.openSync(file, "w");
  announce(`Meanwhile, writing to .lab/${name}.log`);
  try {
    await writingTo(log, work);
  } finally {
    fs.closeSync(log);
    await turn;
    process.stdout.write(fs.readFileSync(file));
  }
}

/** Runs two pieces of work at once without mixing their output. Both run to their end, and either can fail it. */
export async function sideBySide(first, secondName, second) {
  const shown = first();
  const results = await Promise.allSettled([shown, heldBack(secondName, second, Promise.allSettled([shown]))]);
  const failure = results.find(({ status }) => status === "rejected");
  if (failure) throw failure.reason;
}
