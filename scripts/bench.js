import { ensureBuilt } from "./steps/build.js";
import { main, run, StepError } from "./steps/commands.js";
import { ensureInstalled } from "./steps/install.js";
import { HOW_TO_GET_JAVA, missingLabTools, withOwnLab } from "./steps/own-lab.js";
import { ensureTestTools } from "./steps/test-tools.js";

await main(async () => {
  // npm keeps the flag for itself in `npm run bench --json`.
  const args = [...process.argv.slice(2), ...(process.env.npm_config_json === "true" ? ["--json"] : [])];
  const bench = (flags, options) =>
    run(process.execPath, ["--import", "tsx", "bench/main.ts", ...flags], { speaksForItself: true, ...options });
  const missing = missingLabTools();
  if (missing.length > 0)
    throw new StepError(`The lab needs ${missing.join(" and ")}. To install:\n${HOW_TO_GET_JAVA}`);
  await ensureInstalled();
  if (args.includes("--help")) return bench(args);
  await ensureTestTools(["kcat", "curl", "openssl"]);
  await (args.includes("--limits") || args.includes("--estate") ? ensureBuilt() : ensureBuilt(["cli"]));
  await withOwnLab("bench", (env) => bench(args, { env }));
});
