import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { stringify } from "yaml";

/** OpenSearch refuses to run as root, so root starts it as `nobody`. */
export const NOBODY = 65534;
export const isRoot = (): boolean => process.getuid?.() === 0;

/** HTTP, and the field types outside the core. Each further module only slows the start. */
const MODULES = ["transport-netty4", "mapper-extras", "parent-join"];
const WRITABLE = ["config", "data", "logs", "tmp"];
const LOG_TO_CONSOLE = [
  "appender.console.type = Console",
  "appender.console.name = console",
  "appender.console.layout.type = PatternLayout",
  "appender.console.layout.pattern = %d{HH:mm:ss.SSS} %p %c{1} %m%n",
  "rootLogger.level = warn",
  "rootLogger.appenderRef.console.ref = console",
];

/** Lays out a home of the lab's own, with no data and no plugins, that the server's user can reach. */
export function makeHome(distribution: string, serviceDir: string, settings: Record<string, unknown>): string {
  const home = emptyFolder(serviceDir);
  const inHome = (...parts: string[]): string => path.join(home, ...parts);
  for (const folder of ["bin", "plugins", "modules", ...WRITABLE]) makeReadableFolder(inHome(folder));
  for (const part of ["lib", ...MODULES.map((name) => path.join("modules", name))]) {
    copyFiles(path.join(distribution, part), inHome(part));
  }
  const files = { "opensearch.yml": stringify(settings), "log4j2.properties": LOG_TO_CONSOLE.join("\n") };
  for (const [name, text] of Object.entries(files)) {
    fs.writeFileSync(inHome("config", name), text);
    fs.chmodSync(inHome("config", name), 0o644);
  }
  if (isRoot()) for (const folder of WRITABLE) fs.chownSync(inHome(folder), NOBODY, NOBODY);
  return home;
}

/** Beside the service's log, unless that lies where `nobody` may not go, as under /root. */
function emptyFolder(serviceDir: string): string {
  fs.mkdirSync(serviceDir, { recursive: true });
  const parent = isRoot() ? [serviceDir, os.tmpdir(), "/tmp"].find(isOpenToAll) : serviceDir;
  if (parent === undefined) throw new Error("OpenSearch does not run as root, and no other user may enter /tmp.");
  const prefix = `rowtrace-opensearch-${createHash("sha256").update(serviceDir).digest("hex").slice(0, 12)}-`;
  for (const earlier of fs.readdirSync(parent).filter((name) => name.startsWith(prefix))) {
    fs.rmSync(path.join(parent, earlier), { recursive: true, force: true });
  }
  const folder = fs.mkdtempSync(path.join(fs.realpathSync(parent), prefix));
  fs.chmodSync(folder, 0o755);
  return folder;
}

function isOpenToAll(folder: string): boolean {
  const real = fs.realpathSync(folder);
  const parent = path.dirname(real);
  return (fs.statSync(real).mode & fs.constants.S_IXOTH) !== 0 && (parent === real || isOpenToAll(parent));
}

function makeReadableFolder(folder: string): void {
  fs.mkdirSync(folder);
  fs.chmodSync(folder, 0o755);
}

function copyFiles(from: string, to: string): void {
  makeReadableFolder(to);
  for (const name of fs.readdirSync(from).filter((entry) => fs.statSync(path.join(from, entry)).isFile())) {
    fs.copyFileSync(path.join(from, name), path.join(to, name), fs.constants.COPYFILE_FICLONE);
    fs.chmodSync(path.join(to, name), 0o644);
  }
}
