import path from "node:path";
import { ensureBrowser } from "./steps/browser.js";
import { ensureBuilt } from "./steps/build.js";
import { announce, main, run, runLab, runTool, StepError } from "./steps/commands.js";
import { ensureInstalled } from "./steps/install.js";
import { sideBySide } from "./steps/lanes.js";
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
  announce("Unit and property tests, and those of the store again on PostgreSQL");
  await runTool("vitest", ["run", "--project", "unit", "--project", "postgres"]);
}

async function testOnLab(env, withLong) {
  announce("Lab scenarios");
  await runLab(["score"], { env });
  announce("Tests on the lab");
  await runTool("vitest", ["run", "--project", "lab", ...(withLong ? [] : ["--tags-filter=!long"])], { env });
}

await main(async () => {
  const [part, ...rest] = process.argv.slice(2);
  if (![undefined, "all", "lab", "e2e"].includes(part) || rest.length > 0) {
    throw new StepError("Usage: npm test [-- all | lab | e2e]", 2);
  }
  // With the long tests, two slow cores need more than the half hour that CI has.
  const withLong = part !== undefined;
  const missing = missingLabTools();
  if (missing.length > 0) {
    const without = "`npm run test:unit` runs without the lab.";
    throw new StepError(`The tests need ${missing.join(" and ")}. To install:\n${HOW_TO_GET_JAVA}\n${without}`);
  }
  // The tests make stores of their own, and must never write to the one that this shell names.
  delete process.env.ROWTRACE_STORE_URL;
  await ensureInstalled();
  await ensureTestTools();
  const browser = part === "lab" ? null : await ensureBrowser();

  const browse = (env, ...projects) => {
    announce("Browser tests");
    const flags = [
      ...projects.map((name) => `--project=${name}`),
      ...(withLong ? [] : ["--grep-invert=@long"]),
      `--output=test-results/${path.basename(env.LAB_DIR)}`,
    ];
    return runTool("playwright", ["test", ...flags], { env: { ...env, CHROMIUM_PATH: browser } });
  };

  await ensureBuilt();
  if (part === "lab") await withOwnLab("test", (env) => testOnLab(env, withLong));
  else if (part === "e2e") await withOwnLab("test", browse);
  else {
    // The lab's tests mostly wait for servers, and the rest mostly compute.
    await sideBySide(
      async () => {
        await checkWithoutServers();
        await withOwnLab("browser", (env) => browse(env, "lab up", "stops the lab"));
      },
      "test",
      () =>
        withOwnLab("test", async (env) => {
          await testOnLab(env, withLong);
          // The scenarios have started these servers already.
          await browse(env, "more servers");
        }),
    );
  }
  announce(withLong ? "All passed" : "Passed. The tests tagged long were left out: `npm run test:all` runs them too");
});
