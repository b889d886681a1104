#!/usr/bin/env node
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import v8 from "node:v8";
import { runBundle } from "./run-bundle.js";

const bundle = fileURLToPath(new URL("../dist/cli.cjs", import.meta.url));

if (fs.existsSync(bundle)) {
  runBundle(bundle);
  // V8 lets garbage grow to several times what is live. It comes last, since a changed flag voids compiled code's cache.
  v8.setFlagsFromString("--heap-growing-percent=15");
} else {
  console.error("Rowtrace is not built yet. In its folder, run: npm run build");
  process.exitCode = 2;
}
