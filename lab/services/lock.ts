import fs from "node:fs";
import path from "node:path";
import { waitFor } from "../wait";
import { describeProcess, livePid } from "./processes";

/** Runs `work` while no other process holds `file`. The lock of a dead process is taken over. */
export async function withLock<T>(file: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  await waitFor(`another lab command to release ${file}`, () => acquire(file), { timeoutMs: 900_000, signal });
  try {
    return await work();
  } finally {
    fs.rmSync(file, { force: true });
  }
}

function acquire(file: string): boolean {
  // Linking a finished file into place means that nobody sees a lock without its owner.
  const claim = `${file}.${process.pid}`;
  fs.writeFileSync(claim, describeProcess(process.pid));
  try {
    fs.linkSync(claim, file);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    if (livePid(file) === undefined) fs.rmSync(file, { force: true });
    return false;
  } finally {
    fs.rmSync(claim);
  }
}
