import fs from "node:fs";
import { announce, inRoot, run, StepError, succeeds } from "./commands.js";

// Whatever npm prints is progress, so it goes to standard error. JOBS lets node-gyp compile on every core.
const NPM = { stdout: 2, env: { JOBS: "max" } };
// Three of ESLint's helpers declare Node 22 and run on 20, so npm's warnings are only noise.
const FLAGS = ["--include=dev", "--no-audit", "--no-fund", "--loglevel=error"];

function readPackages(file) {
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")).packages : null;
}

/** Compares the lockfile with npm's own record of node_modules, which it writes only when an install has finished. */
export function isInstalled(locked, installed) {
  if (installed === null) return false;
  return Object.entries(locked).every(([name, { version, optional }]) => {
    if (name === "") return true;
    return name in installed ? installed[name].version === version : optional === true;
  });
}

/** `npmFlags` are for the install, if one is needed. */
export async function ensurePackages(...npmFlags) {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    throw new StepError(`Rowtrace needs Node 20.19 or later, and this is ${process.versions.node}.`);
  }
  const installed = readPackages(inRoot("node_modules", ".package-lock.json"));
  if (!isInstalled(readPackages(inRoot("package-lock.json")), installed)) {
    announce("Installing packages (a few minutes if SQLite has to be compiled)");
    // This follows the lockfile and never writes it. Unlike `npm ci` it keeps a driver that is already compiled, and
    // accepts a lockfile that lacks another platform's optional packages.
    await run("npm", ["install", "--no-save", ...FLAGS, ...npmFlags], NPM);
  }
}

export async function ensureInstalled() {
  await ensurePackages();
  if (!succeeds(process.execPath, ["--input-type=commonjs", "-e", 'new (require("better-sqlite3"))().close()'])) {
    announce("Building the SQLite driver (needs python3, make and a C++ compiler)");
    await run("npm", ["rebuild", "better-sqlite3", "--ignore-scripts=false"], NPM);
  }
}
