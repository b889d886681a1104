import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** The search servers refuse to run as root, so root starts them as `nobody`. */
export const NOBODY = 65534;
export const isRoot = (): boolean => process.getuid?.() === 0;

/** Lays out a home of the lab's own, with no data and these files in `config`, that belongs to the server's user. */
export function makeHome(distribution: string, serviceDir: string, config: Record<string, string>): string {
  const home = emptyFolder(serviceDir);
  const inHome = (...parts: string[]): string => path.join(home, ...parts);
  for (const folder of ["bin", "plugins", "config", "data", "logs", "tmp"]) fs.mkdirSync(inHome(folder));
  for (const part of ["lib", "modules"]) {
    fs.cpSync(path.join(distribution, part), inHome(part), { recursive: true, mode: fs.constants.COPYFILE_FICLONE });
  }
  for (const [name, text] of Object.entries(config)) fs.writeFileSync(inHome("config", name), text);
  if (isRoot()) {
    for (const entry of [...fs.readdirSync(home, { recursive: true, encoding: "utf8" }), "."]) {
      fs.chownSync(inHome(entry), NOBODY, NOBODY);
    }
  }
  return home;
}

/** Beside the service's log, unless that lies where `nobody` may not go, as under /root. */
function emptyFolder(serviceDir: string): string {
  fs.mkdirSync(serviceDir, { recursive: true });
  const parent = isRoot() ? [serviceDir, os.tmpdir(), "/tmp"].find(isOpenToAll) : serviceDir;
  if (parent === undefined) throw new Error("A search server does not run as root, and no other user may enter /tmp.");
  const prefix = `rowtrace-search-${createHash("sha256").update(serviceDir).digest("hex").slice(0, 12)}-`;
  for (const earlier of fs.readdirSync(parent).filter((name) => name.startsWith(prefix))) {
    fs.rmSync(path.join(parent, earlier), { recursive: true, force: true });
  }
  return fs.mkdtempSync(path.join(fs.realpathSync(parent), prefix));
}

function isOpenToAll(folder: string): boolean {
  const real = fs.realpathSync(folder);
  const parent = path.dirname(real);
  return (fs.statSync(real).mode & fs.constants.S_IXOTH) !== 0 && (parent === real || isOpenToAll(parent));
}
