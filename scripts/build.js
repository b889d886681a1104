import { ensureBuilt, TARGET_NAMES } from "./steps/build.js";
import { main, StepError } from "./steps/commands.js";
import { ensureInstalled } from "./steps/install.js";

await main(async () => {
  const names = process.argv.slice(2);
  if (!names.every((name) => TARGET_NAMES.includes(name))) {
    throw new StepError(`Usage: npm run build [-- ${TARGET_NAMES.join(" | ")}]`, 2);
  }
  await ensureInstalled();
  await ensureBuilt(names.length > 0 ? names : TARGET_NAMES);
});
