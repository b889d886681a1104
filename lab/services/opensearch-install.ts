import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { LAB_SOURCE_DIR } from "../paths";
import { MissingToolError } from "./java";
import { withLock } from "./lock";

const run = promisify(execFile);
const VERSION = "2.19.1";
const INSTALLERS = ["micromamba", "mamba", "conda"];
const CACHE_DIR = path.join(LAB_SOURCE_DIR, "target", `opensearch-${VERSION}`);
const NO_INSTALLER = [
  `The lab installs OpenSearch ${VERSION} from conda-forge, and none of ${INSTALLERS.join(", ")} is on the PATH.`,
  "  Get micromamba:  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html",
  "  macOS:           brew install micromamba",
  "Or set LAB_OPENSEARCH_HOME to an unpacked OpenSearch 2.x: the folder that holds lib and modules.",
].join("\n");

const isHome = (folder: string): boolean =>
  ["lib", path.join("modules", "transport-netty4")].every((part) => fs.existsSync(path.join(folder, part)));

/** The folder of an OpenSearch distribution, which is installed on first use. The lab only reads it. */
export async function openSearchHome(cacheDir: string = CACHE_DIR): Promise<string> {
  const named = process.env.LAB_OPENSEARCH_HOME ?? "";
  if (named !== "") {
    if (isHome(named)) return path.resolve(named);
    throw new Error(
      `LAB_OPENSEARCH_HOME is ${named}, which holds no OpenSearch. Name the folder with lib and modules.`,
    );
  }
  await withLock(`${cacheDir}.lock`, async () => {
    if (!isHome(cacheDir)) await install(cacheDir);
  });
  return cacheDir;
}

/** Moves the distribution into place last, so that an interrupted download is never taken for a whole one. */
async function install(cacheDir: string): Promise<void> {
  const scratch = `${cacheDir}.partial`;
  const prefix = path.join(scratch, "prefix");
  const remove = (folder: string): void => {
    fs.rmSync(folder, { recursive: true, force: true });
  };
  [scratch, cacheDir].forEach(remove);
  try {
    await createPrefix(prefix, path.join(scratch, "packages"));
    fs.renameSync(path.join(prefix, "libexec", "opensearch"), cacheDir);
  } finally {
    remove(scratch);
  }
}

async function createPrefix(prefix: string, packagesDir: string): Promise<void> {
  // Without its dependencies: the package asks for the newest Java, on which this version does not start.
  const source = ["--override-channels", "--channel", "conda-forge", "--no-deps", `opensearch=${VERSION}`];
  const env = { ...process.env, CONDA_PKGS_DIRS: packagesDir };
  for (const installer of INSTALLERS) {
    try {
      await run(installer, ["create", "--yes", "--quiet", "--prefix", prefix, ...source], { env });
      return;
    } catch (error) {
      const { code, stdout = "", stderr = "" } = error as { code?: unknown; stdout?: string; stderr?: string };
      // A folder of the PATH that may not be read gives EACCES for a program that is nowhere.
      if (code === "ENOENT" || code === "EACCES") continue;
      throw new Error(`${installer} could not install OpenSearch ${VERSION}:\n${stdout}${stderr}`, { cause: error });
    }
  }
  throw new MissingToolError(NO_INSTALLER);
}
