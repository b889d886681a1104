import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { labPath } from "@/lab";
import { runSchema, type Run } from "@/lib/model/run";
import type { Traffic } from "./traffic";

const ROOT = path.resolve(import.meta.dirname, "..");

export interface Measured {
  ms: number;
  run: Run;
  peakRssMb: number;
  bytesByPort: Record<string, number>;
}

export async function timed(
  command: string,
  args: string[],
  env: object,
): Promise<{ ms: number; code: number; out: string }> {
  const began = performance.now();
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  const [out, errors]: [Buffer[], Buffer[]] = [[], []];
  child.stdout.on("data", (chunk: Buffer) => out.push(chunk));
  child.stderr.on("data", (chunk: Buffer) => errors.push(chunk));
  const [code] = (await once(child, "close")) as [number];
  const ms = performance.now() - began;
  if (out.length === 0) throw new Error(`${command} printed nothing:\n${Buffer.concat(errors).toString()}`);
  return { ms, code, out: Buffer.concat(out).toString() };
}

/** Throws unless the run calls lost exactly what was dropped, and everything else present. */
export function checkAnswer(
  { outcome, accounting, ranges }: Run,
  { records, droppedIds, droppedRanges }: Traffic,
): void {
  const { total, present, lost, duplicates } = accounting ?? {};
  assert.deepEqual(
    { outcome, total, present, lost, duplicates },
    {
      outcome: "rows-missing",
      total: records,
      present: records - droppedIds.length,
      lost: droppedIds.length,
      duplicates: 0,
    },
  );
  const found = ranges.map(({ partition, firstOffset, lastOffset }) => `${partition} ${firstOffset} ${lastOffset}`);
  assert.deepEqual(found.sort(), droppedRanges, "Rowtrace names other offsets than were dropped.");
}

/** The whole command, from the start of its process to its end. */
export async function investigate(traffic: Traffic): Promise<Measured> {
  const [store, probeFile] = [labPath("bench", "store"), labPath("bench", "probe.json")];
  const { configFile, window } = traffic;
  const question = ["--config", configFile, "--pipeline", "orders", "--from", window.from, "--to", window.to];
  const command = ["--import", path.join(ROOT, "bench/probe.js"), path.join(ROOT, "bin/rowtrace.js"), "investigate"];
  const env = { PROBE_FILE: probeFile, ROWTRACE_DATA_DIR: store, ROWTRACE_STORE_URL: "" };
  const { ms, out } = await timed(process.execPath, [...command, ...question, "--json"], env);
  const run = runSchema.parse(JSON.parse(out));
  return { ms, run, ...(JSON.parse(fs.readFileSync(probeFile, "utf8")) as Omit<Measured, "ms" | "run">) };
}
