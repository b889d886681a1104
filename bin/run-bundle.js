// Compiling the bundle is half of a command's start, so V8's result is kept beside it, as Python keeps its .pyc files.
// Node 22 has module.enableCompileCache() for this, and Node 20 has not.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import v8 from "node:v8";
import vm from "node:vm";

function readIfThere(file) {
  try {
    return fs.readFileSync(file);
  } catch {
    return undefined;
  }
}

function keep(script, file) {
  const draft = `${file}.${process.pid}`;
  try {
    fs.accessSync(path.dirname(file), fs.constants.W_OK);
    // V8 does not check a cache's contents, so none may be seen half written.
    fs.writeFileSync(draft, script.createCachedData(), { flush: true });
    fs.renameSync(draft, file);
  } catch {
    // A read-only folder or a full disk only makes the next start slower.
    fs.rm(draft, () => undefined);
  }
}

/** Runs a CommonJS file that needs only `require` and `__filename`. */
export function runBundle(file) {
  const source = fs.readFileSync(file);
  // Of the source, V8 itself compares only the length. The tag stands for its version, flags and processor.
  const key = `${createHash("sha256").update(source).digest("hex").slice(0, 16)}-${v8.cachedDataVersionTag()}`;
  const cacheFile = `${file}.${key}.cache`;
  const cachedData = readIfThere(cacheFile);
  const script = new vm.Script(`(function (require, __filename) {${source.toString()}\n})`, {
    filename: file,
    cachedData,
  });
  script.runInThisContext()(createRequire(file), file);
  // Only now does the script hold the functions that were compiled as they were first called.
  if (!cachedData || script.cachedDataRejected) keep(script, cacheFile);
}
