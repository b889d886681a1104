import fs from "node:fs";
import path from "node:path";
import { announce, run, runTool, StepError } from "./commands.js";

// A full browser draws its own toolbar for each test, which costs more than most of the pages do.
const SHELLS = ["chromium-headless-shell", "chrome-headless-shell"];
const FULL_BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];

function onPath(names) {
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find((file) => fs.existsSync(file));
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
  const found = named || onPath(SHELLS) || (!isRootOnDebian() && onPath(FULL_BROWSERS));
  if (found) return found;

  announce("Installing Chromium");
  if (isRootOnDebian()) {
    const env = { DEBIAN_FRONTEND: "noninteractive" };
    await run("apt-get", ["update"], { env });
    await run("apt-get", ["install", "-y", "--no-install-recommends", "chromium-headless-shell"], { env });
    return "/usr/bin/chromium-headless-shell";
  }
  await runTool("playwright", ["install", "chromium"]);
  const { chromium } = await import("@playwright/test");
  return chromium.executablePath();
}
