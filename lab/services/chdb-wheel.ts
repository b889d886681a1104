import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { LAB_SOURCE_DIR } from "../paths";
import { MissingToolError } from "./java";
import { withLock } from "./lock";

const run = promisify(execFile);
const NO_PYTHON = [
  "The lab takes older ClickHouse servers from PyPI, and needs python3 with pip for that.",
  "  Debian, Ubuntu:  sudo apt-get install python3-pip",
].join("\n");

/** The folder in which a release of chDB for Python is unpacked. It is fetched on first use. */
export async function ensureWheel(release: string, signal?: AbortSignal): Promise<string> {
  // A wheel is built for one Python.
  const python = await run("python3", ["-c", "import pip, sys; print(sys.implementation.cache_tag)"]).catch(() => {
    throw new MissingToolError(NO_PYTHON);
  });
  const folder = path.join(LAB_SOURCE_DIR, "target", `chdb-${release}-${python.stdout.trim()}`);
  const install = async (): Promise<void> => {
    if (fs.existsSync(folder)) return;
    // Moved into place last, so that an interrupted download is never taken for a whole one.
    const partial = `${folder}.partial`;
    fs.rmSync(partial, { recursive: true, force: true });
    const flags = ["--quiet", "--no-deps", "--no-compile", "--only-binary=:all:", "--target", partial];
    await run("python3", ["-m", "pip", "install", ...flags, `chdb==${release}`], { signal });
    fs.renameSync(partial, folder);
  };
  await withLock(`${folder}.lock`, install, signal);
  return folder;
}
