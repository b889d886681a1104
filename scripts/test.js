import { ensureBrowser } from "./steps/browser.js";
import { ensureBuilt } from "./steps/build.js";
import { announce, main, run, runLab, runTool, StepError } from "./steps/commands.js";
import { ensureInstalled } from "./steps/install.js";
import { HOW_TO_GET_JAVA, missingLabTools, withOwnLab } from "./steps/own-lab.js";
import { ensureTestTools } from "./steps/test-tools.js";

async function checkWithoutServers() {
  announce("Format");
  await runTool("prettier", ["--check", "."]);
  announce("Lint");
  // ESLint and tsc need the types that Next generates, which a fresh clone lacks.
  await runTool("next", ["typegen"]);
  await runTool("eslint", ["--max-warnings", "0", "."]);
  announce("Types");
  await runTool("tsc", []);
  announce("Import rules");
  await run("npm", ["run", "--silent", "imports"]);
  announce("Unit and property tests");
  await runTool("vitest", ["run", "--project", "unit"]);
}

async function testOnLab(env) {
  announce("Lab scenarios");
  await runLab(["score"], { env });
  announce("Tests on the lab");
  await runTool("vitest", ["run", "--project", "lab"], { env });
}

await main(async () => {
  const [part = "all", ...rest] = process.argv.slice(2);
  if (!["all", "lab", "e2e"].includes(part) || rest.length > 0) {
    throw new StepError("Usage: npm test [-- lab | e2e]", 2);
  }
  const missing = missingLabTools();
  if (missing.length > 0) {
    const without = "`npm run test:unit` runs without the lab.";
    throw new StepError(`The tests need ${missing.join(" and ")}. To install:\n${HOW_TO_GET_JAVA}\n${without}`);
  }
  await ensureInstalled();
  await ensureTestTools();
  const browser = part === "lab" ? null : await ensureBrowser();

  if (part === "all") await checkWithoutServers();
  await ensureBuilt();
  await withOwnLab("test", async (env) => {
    if (part !== "e2e") await testOnLab(env);
    if (browser === null) return;
    announce("Browser tests");
    await runTool("playwright", ["test"], { env: { ...env, CHROMIUM_PATH: browser } });
  });
  announce("All passed");
});
