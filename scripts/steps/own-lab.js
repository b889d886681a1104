import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { announce, inRoot, runLab, StepError, succeeds } from "./commands.js";

export const HOW_TO_GET_JAVA = [
  "  Debian, Ubuntu:  sudo apt-get install default-jdk-headless maven",
  "  Fedora:          sudo dnf install java-latest-openjdk-devel maven",
  "  macOS:           brew install openjdk maven",
].join("\n");

/** What the lab needs and this machine lacks, in words. */
export function missingLabTools() {
  const hasVersion17 = (tool) => {
    const { stdout, stderr } = spawnSync(tool, ["-version"], { encoding: "utf8" });
    return Number(/(?:version "|javac )(\d+)/.exec(`${stdout}${stderr}`)?.[1]) >= 17;
  };
  const hasJdk = hasVersion17("java") && hasVersion17("javac");
  // Maven cannot even print its version without Java, so only its presence is asked.
  const hasMaven = succeeds("/bin/sh", ["-c", "command -v mvn"]);
  return [...(hasJdk ? [] : ["a JDK (Java 17 or later)"]), ...(hasMaven ? [] : ["Maven"])];
}

/**
 * Gives `work` the folder .lab/NAME to itself, with an empty store in it, as the environment for its commands.
 * A developer's own lab and runs are left alone.
 */
async function withOwnFolder(name, work) {
  const folder = inRoot(".lab", name);
  const ownerFile = path.join(folder, "owner.pid");
  const owner = fs.existsSync(ownerFile) ? Number(fs.readFileSync(ownerFile, "utf8")) : 0;
  if (owner > 0 && isAlive(owner)) {
    throw new StepError(
      `Process ${owner} is using .lab/${name}. Stop it, or if it is not Rowtrace's, delete ${ownerFile}.`,
    );
  }
  const env = { LAB_DIR: folder, ROWTRACE_DATA_DIR: path.join(folder, "store"), ROWTRACE_STORE_URL: "" };
  fs.rmSync(env.ROWTRACE_DATA_DIR, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(ownerFile, String(process.pid));
  try {
    return await work(env);
  } finally {
    fs.rmSync(ownerFile, { force: true });
  }
}

/** The same, with a new lab running in the folder until `work` ends, however it ends. By default it is of the newest servers. */
export function withOwnLab(name, work, { clickhouse = "26.7", kafka = "4.3" } = {}) {
  return withOwnFolder(name, async (folders) => {
    const env = { ...folders, LAB_CLICKHOUSE: clickhouse, LAB_KAFKA: kafka };
    try {
      announce(`Starting the lab: Kafka ${kafka}, Kafka Connect and ClickHouse ${clickhouse}`);
      // A run that was killed outright leaves its lab behind, with that run's data in it.
      await runLab(["down"], { env, capture: true });
      await runLab(["up"], { env, capture: true });
      return await work(env);
    } finally {
      announce("Stopping the lab");
      await runLab(["down"], { env, cleanUp: true, capture: true });
    }
  });
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
