#!/usr/bin/env node
import fs from "node:fs";

const bundle = new URL("../dist/cli.js", import.meta.url);

if (fs.existsSync(bundle)) {
  await import(bundle.href);
} else {
  console.error("Rowtrace is not built yet. In its folder, run: npm run build");
  process.exitCode = 2;
}
