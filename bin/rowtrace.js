#!/usr/bin/env node
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { runBundle } from "./run-bundle.js";

const bundle = fileURLToPath(new URL("../dist/cli.cjs", import.meta.url));

if (fs.existsSync(bundle)) {
  runBundle(bundle);
} else {
  console.error("Rowtrace is not built yet. In its folder, run: npm run build");
  process.exitCode = 2;
}
