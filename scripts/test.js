import path from "node:path";
import { ensureBrowser } from "./steps/browser.js";
import { ensureBuilt } from "./steps/build.js";
import { announce, main, run, runLab, runTool, StepError } from "./steps/commands.js";
import { ensureDeploymentTools } from "./steps/deployment-tools.js";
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

// For time, each has one value of `readonly`, and CI scores only these scenarios. `npm run test:all` has the rest.
// On 24.8 the user with 2 has the analyzer that 23.8 has.
const OLDER_SERVERS = [
  {
    clickhouse: "24.8",
    kafka: "3.7",
    readonly: 2,
    scenarios: [
      ...["silent-drop", "dlq-batch", "log-rotated", "view-swallowed", "engine-skipped", "balanced-drop"],
      ...["replica-lagging", "replica-retired", "replica-dead", "part-lost", "quorum-timeout", "async-retried"],
    ],
    isOldest: true,
  },
  {
    clickhouse: "25.8",
    kafka: "4.3",
    readonly: 1,
    scenarios: ["silent-drop", "removed-later", "replica-retired", "async-lost"],
    isOldest: false,
  },
];
const ON_THE_NEWEST = ["lab up", "more servers", "stops the lab"];
const TAGS = { quick: ["--tags-filter=!long"], long: ["--tags-filter=long"], any: [] };

function testOnLab(env, project, flags) {
  announce("Tests on the lab");
  return runTool("vitest", ["run", "--project", project, ...flags], { env });
}

async function browse(env, projects, more = []) {
  announce("Browser tests");
  const output = `--output=test-results/${path.basename(env.LAB_DIR)}`;
  const flags = [...projects.map((name) => `--project=${name}`), output, ...more];
  await runTool("playwright", ["test", ...flags], { env: { ...env, CHROMIUM_PATH: await ensureBrowser() } });
}

function score(env, ...flags) {
  announce("Lab scenarios");
  return runLab(["score", ...flags], { env });
}

/** The two halves take about as long. */
function quickChecks() {
  const first = async () => {
    await checkWithoutServers();
    await withOwnLab("test", (env) => testOnLab(env, "lab", [...TAGS.quick, "--shard=1/2"]));
  };
  const second = async (env) => {
    await score(env, "--readonly=1");
    await testOnLab(env, "lab", [...TAGS.quick, "--shard=2/2"]);
    // The scenarios have started the further servers already.
    await browse(env, ["more servers", "stops the lab"]);
  };
  return sideBySide(first, { score: () => withOwnLab("score", second) });
}

function checkOlderServer({ clickhouse, kafka, readonly, scenarios, isOldest }, isWhole) {
  const work = async (env) => {
    if (isOldest) await browse(env, ["replicas"], isWhole ? [] : ["--grep=dead-letter topic"]);
    if (isOldest || isWhole)
      await testOnLab(
        env,
        "replicas",
        isWhole ? [] : ["replicated/", "clickhouse-versions", "doctor-grants", "shared-reads"],
      );
    await score(env, `--readonly=${readonly}`, ...(isWhole ? ["--main", "--whole"] : scenarios));
    if (isOldest) await runLab(["statements"], { env });
  };
  return withOwnLab(`replicas-${clickhouse}`, work, { clickhouse, kafka });
}

async function checkDeployment(env) {
  await ensureDeploymentTools();
  await testOnLab(env, "deploy", []);
}

/** All that `quickChecks` leaves out. Much of each third is waiting, so three fit on two cores. */
function slowChecks(isWhole = false) {
  const [oldest, older] = OLDER_SERVERS;
  const longest = ["test/recovery-plan.test.ts", "test/several-topics.test.ts"];
  const first = async () => {
    await checkOlderServer(oldest, isWhole);
    await withOwnLab("plans", async (env) => {
      await testOnLab(env, "lab", [...TAGS.long, ...longest]);
      await checkDeployment(env);
    });
  };
  const others = [...TAGS.long, ...longest.map((file) => `--exclude=${file}`)];
  return sideBySide(first, {
    long: () => withOwnLab("test", (env) => testOnLab(env, "lab", others)),
    browser: async () => {
      await checkOlderServer(older, isWhole);
      // Last, since these can use both cores once the others have ended.
      await withOwnLab("score", (env) => browse(env, ["lab up"]));
    },
  });
}

const PARTS = {
  quick: quickChecks,
  slow: slowChecks,
  all: () => quickChecks().then(() => slowChecks(true)),
  lab: () => withOwnLab("test", (env) => score(env).then(() => testOnLab(env, "lab", TAGS.any))),
  deploy: () => withOwnLab("test", checkDeployment),
  e2e: () => withOwnLab("test", (env) => browse(env, ON_THE_NEWEST)),
};

await main(async () => {
  const [part = "quick", ...rest] = process.argv.slice(2);
  if (!Object.hasOwn(PARTS, part) || rest.length > 0)
    throw new StepError("Usage: npm test [-- slow | all | lab | e2e | deploy]", 2);
  const missing = missingLabTools();
  if (missing.length > 0) {
    const without = "`npm run test:unit` runs without the lab.";
    throw new StepError(`The tests need ${missing.join(" and ")}. To install:\n${HOW_TO_GET_JAVA}\n${without}`);
  }
  // The tests make stores of their own, and must never write to the one that this shell names.
  delete process.env.ROWTRACE_STORE_URL;
  const installed = ensureInstalled();
  await sideBySide(() => installed.then(() => ensureBuilt()), {
    async tools() {
      await ensureTestTools();
      // Playwright may have to fetch it.
      if (part !== "lab") await installed.then(ensureBrowser);
    },
  });
  await PARTS[part]();
  announce(part === "quick" ? "Passed. `npm run test:slow` runs the long tests and the older servers" : "Passed");
});
