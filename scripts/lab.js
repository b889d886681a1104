import { ensureBuilt } from "./steps/build.js";
import { main, runLab } from "./steps/commands.js";
import { ensureInstalled } from "./steps/install.js";

// After `up`, all of `node bin/rowtrace.js` must work. The others need only `investigate`.
const BUILDS = new Map([
  ["up", ["cli", "server"]],
  ["scenario", ["cli"]],
  ["score", ["cli"]],
  ["demo", ["cli"]],
]);

await main(async () => {
  const args = process.argv.slice(2);
  // The lab's runs go to a store in its own folder, and never to the one that this shell names.
  delete process.env.ROWTRACE_STORE_URL;
  await ensureInstalled();
  await ensureBuilt(BUILDS.get(args[0]) ?? []);
  await runLab(args, { foreground: true, speaksForItself: true });
});
