import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { LAB_SOURCE_DIR } from "../paths";
import { MissingToolError } from "./java";
import { withLock } from "./lock";
import type { SearchEngine } from "./search-engines";

const run = promisify(execFile);
const TARGET_DIR = path.join(LAB_SOURCE_DIR, "target");

/** The folder of the engine's distribution, which is fetched with Maven on first use. The lab only reads it. */
export async function distributionOf(engine: SearchEngine, cacheDir: string = TARGET_DIR): Promise<string> {
  const folder = path.join(cacheDir, `${engine.kind}-${engine.version}`);
  await withLock(`${folder}.lock`, async () => {
    if (!fs.existsSync(folder)) await install(engine, folder);
  });
  return folder;
}

/** Moves the distribution into place last, so that an interrupted download is never taken for a whole one. */
async function install(engine: SearchEngine, folder: string): Promise<void> {
  const scratch = `${folder}.partial`;
  fs.rmSync(scratch, { recursive: true, force: true });
  try {
    await unpack(engine, scratch);
    fs.renameSync(path.join(scratch, path.basename(folder)), folder);
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

async function unpack({ kind, title, version }: SearchEngine, into: string): Promise<void> {
  const artifact = `org.${kind}.distribution.integ-test-zip:${kind}:${version}:zip`;
  // Maven remembers what it has unpacked once, and unless told to overwrite would then unpack nothing.
  const options = [`-Dartifact=${artifact}`, `-DoutputDirectory=${into}`, "-Dmdep.overWriteReleases=true"];
  try {
    await run("mvn", ["--batch-mode", "--quiet", "dependency:unpack", ...options], { cwd: LAB_SOURCE_DIR });
  } catch (error) {
    const { code, stdout = "", stderr = "" } = error as { code?: unknown; stdout?: string; stderr?: string };
    if (code === "ENOENT")
      throw new MissingToolError(`The lab fetches ${title} with Maven, and mvn is not on the PATH.`);
    throw new Error(`Maven could not fetch ${title} ${version}:\n${stdout}${stderr}`, { cause: error });
  }
}
