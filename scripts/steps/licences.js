import fs from "node:fs";
import path from "node:path";
import { inRoot } from "./commands.js";

const PRODUCT = ["app", "cli", "components", "lib"];
const IMPORT = /(?:\bfrom|\bimport|\brequire)\s*\(?"((?:@[\w.-]+\/)?\w[\w.-]*)[/"]/g;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;
// Next and React are in the build whether or not a file names them.
const FRAMEWORK = ["next", "react", "react-dom"];

const readJson = (...segments) => JSON.parse(fs.readFileSync(inRoot(...segments), "utf8"));

function importedNames() {
  const files = PRODUCT.flatMap((folder) =>
    fs.readdirSync(inRoot(folder), { recursive: true }).map((name) => inRoot(folder, name)),
  ).filter((file) => /\.(tsx?|css)$/.test(file) && !/\.(test|fixture)\.tsx?$/.test(file));
  return files.flatMap((file) => [...fs.readFileSync(file, "utf8").matchAll(IMPORT)].map(([, name]) => name));
}

/** The folders of what the product imports, and of all that those depend on. Some of it is shaken out of the build. */
function bundledFolders() {
  const { packages } = readJson("package-lock.json");
  const found = new Set();
  const visit = (name, from) => {
    const folder = path.posix.join(from, "node_modules", name);
    if (!(folder in packages)) {
      if (from !== "") visit(name, from.slice(0, Math.max(0, from.lastIndexOf("/node_modules/"))));
    } else if (!found.has(folder)) {
      found.add(folder);
      const { dependencies, optionalDependencies, peerDependencies, peerDependenciesMeta = {} } = packages[folder];
      // Most optional packages are native builds for one platform, and the server holds none of those.
      const portable = Object.keys(optionalDependencies ?? {}).filter((other) => isInServer(other));
      const peers = Object.keys(peerDependencies ?? {}).filter((peer) => !peerDependenciesMeta[peer]?.optional);
      for (const other of [...Object.keys(dependencies ?? {}), ...portable, ...peers]) visit(other, folder);
    }
  };
  for (const name of [...FRAMEWORK, ...importedNames()]) visit(name, "");
  return [...found].sort();
}

const isInServer = (name) => fs.existsSync(inRoot("dist", "server", "node_modules", name));

function entryFor(folder) {
  const { name, version, license, author } = readJson(folder, "package.json");
  // Next carries copies of other packages inside it, each with its own licence.
  const files = fs
    .readdirSync(inRoot(folder), { recursive: name === "next" })
    .filter((file) => LICENCE_FILE.test(path.basename(file)) && fs.statSync(inRoot(folder, file)).isFile());
  const texts = files.sort().map((file) => `--- ${file}\n\n${fs.readFileSync(inRoot(folder, file), "utf8").trim()}`);
  const readme = inRoot(folder, "README.md");
  const inReadme = fs.existsSync(readme) ? /^#+ *licen[cs]e\b[^]*/im.exec(fs.readFileSync(readme, "utf8")) : null;
  const fallback =
    inReadme?.[0].trim() ?? `It ships no licence text. Its author: ${author?.name ?? author ?? "not named"}.`;
  return [`=== ${name} ${version} (${license ?? "see below"})`, ...(texts.length > 0 ? texts : [fallback])].join(
    "\n\n",
  );
}

export function writeLicences() {
  const heading = "Rowtrace's build may hold code and fonts of the packages below, under their own licences.";
  const text = [heading, ...bundledFolders().map(entryFor)].join("\n\n\n");
  fs.writeFileSync(inRoot("dist", "THIRD-PARTY-LICENSES.txt"), `${text}\n`);
}
