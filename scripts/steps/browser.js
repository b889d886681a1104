import fs from "node:fs";
import path from "node:path";
import { announce, run, runTool, StepError } from "./commands.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];

function browserOnPath() {
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter(Boolean);
  return NAMES.flatMap((name) => folders.map((folder) => path.join(folder, name))).find((file) => fs.existsSync(file));
}

// Not Ubuntu, whose chromium package only points to a snap.
function isRootOnDebian() {
  if (process.getuid?.() !== 0 || !fs.existsSync("/etc/os-release")) return false;
  return /^ID=debian$/m.test(fs.readFileSync("/etc/os-release", "utf8"));
}

/** The path of a Chromium, which is installed if there is none. */
export async function ensureBrowser() {
  const named = process.env.CHROMIUM_PATH;
  if (named && !fs.existsSync(named)) throw new StepError(`CHROMIUM_PATH is ${named}, which does not exist.`);
  const found = named || browserOnPath();
  if (found) return found;

  announce("Installing Chromium");
  if (isRootOnDebian()) {
    const env = { DEBIAN_FRONTEND: "noninteractive" };
    await run("apt-get", ["update"], { env });
    await run("apt-get", ["install", "-y", "--no-install-recommends", "chromium"], { env });
    return "/usr/bin/chromium";
  }
  await runTool("playwright", ["install", "chromium"]);
  const { chromium } = await import("@playwright/test");
  return chromium.executablePath();
}
