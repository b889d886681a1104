import fs from "node:fs";
import path from "node:path";
import { bundleCli } from "./bundle-cli.js";
import { announce, inRoot, ROOT, runTool, StepError } from "./commands.js";
import { fingerprint } from "./fingerprint.js";

const SHARED_INPUTS = [
  "lib",
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "scripts/steps/build.js",
  "scripts/steps/bundle-cli.js",
];

const TARGETS = {
  cli: {
    title: "the command line",
    output: "dist/cli.cjs",
    inputs: ["cli"],
    build: () => bundleCli(runtimePackages()),
  },
  server: {
    title: "the dashboard",
    output: "dist/server/start.cjs",
    inputs: [
      "app",
      "components",
      "public",
      "next.config.js",
      "proxy.ts",
      "instrumentation-client.ts",
      "postcss.config.js",
      "postcss.config.mjs",
    ],
    build: buildServer,
  },
};

export const TARGET_NAMES = Object.keys(TARGETS);

/** Builds each target whose inputs have changed since it was last built. */
export async function ensureBuilt(names = TARGET_NAMES) {
  for (const name of names) {
    const { title, output, inputs, build } = TARGETS[name];
    const stamp = inRoot("dist", `.${name}.sha256`);
    const hash = fingerprint(ROOT, [...SHARED_INPUTS, ...inputs]);
    if (fs.existsSync(inRoot(output)) && fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === hash) continue;
    announce(`Building ${title}`);
    fs.mkdirSync(inRoot("dist"), { recursive: true });
    fs.rmSync(stamp, { force: true });
    await build();
    fs.writeFileSync(stamp, hash);
  }
}

/** Native packages, which npm installs for the user's platform. Everything else is bundled. */
function runtimePackages() {
  return Object.keys(JSON.parse(fs.readFileSync(inRoot("package.json"), "utf8")).dependencies);
}

async function buildServer() {
  await runTool("next", ["build"], { stdout: 2 });
  const standalone = inRoot(".next", "standalone");
  const draft = inRoot("dist", "server.draft");
  const links = path.join(".next", "node_modules");
  const leftOut = [links, ...runtimePackages().map((name) => path.join("node_modules", name))];
  const isWanted = (file) => {
    const name = path.relative(standalone, file);
    // Next copies .env files, and whatever its tracing takes for an input. Neither belongs in a package.
    const isOwn = ["", ".next", "node_modules", "server.js", "package.json"].includes(name.split(path.sep)[0]);
    return isOwn && !leftOut.includes(name);
  };

  fs.rmSync(draft, { recursive: true, force: true });
  fs.cpSync(standalone, draft, { recursive: true, filter: isWanted });
  fs.cpSync(inRoot(".next", "static"), path.join(draft, ".next", "static"), { recursive: true });
  if (fs.existsSync(inRoot("public"))) fs.cpSync(inRoot("public"), path.join(draft, "public"), { recursive: true });
  replaceLinks(path.join(standalone, links), path.join(draft, links));
  forgetRoot(draft);
  // The command line is run from V8's cache, where it has require() and no import().
  fs.writeFileSync(path.join(draft, "start.cjs"), 'module.exports = import("./server.js");\n');
  fs.rmSync(inRoot("dist", "server"), { recursive: true, force: true });
  fs.renameSync(draft, inRoot("dist", "server"));
}

/** Turbopack reaches an unbundled package through a link named NAME-HASH, and `npm pack` drops links. */
function replaceLinks(from, to) {
  if (!fs.existsSync(from)) return;
  for (const link of fs.readdirSync(from)) {
    const name = /^(.+)-[\da-f]{16}$/.exec(link)?.[1];
    if (!name) throw new StepError(`Cannot tell which package .next/node_modules/${link} stands for.`);
    fs.mkdirSync(path.join(to, link), { recursive: true });
    fs.writeFileSync(path.join(to, link, "index.js"), `module.exports = require("${name}");\n`);
  }
}

/** Next writes the checkout's path into its settings. The server never reads it, and a package should not tell it. */
function forgetRoot(server) {
  const root = JSON.stringify(path.resolve(ROOT)).slice(0, -1);
  for (const name of ["server.js", path.join(".next", "required-server-files.json")]) {
    const file = path.join(server, name);
    const text = fs.readFileSync(file, "utf8");
    fs.writeFileSync(file, text.replaceAll(`${root}"`, '"/rowtrace"').replaceAll(`${root}/`, '"/rowtrace/'));
  }
}
