import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";

/** Removed when the current test ends. */
export function scratchFolder(): string {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-scratch-"));
  onTestFinished(() => {
    fs.rmSync(folder, { recursive: true });
  });
  return folder;
}
