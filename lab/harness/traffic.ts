import path from "node:path";
import { LAB_SOURCE_DIR, labPath } from "../paths";
import { startService, stopService, waitUntilServing } from "../services/processes";
import type { Pipeline } from "./pipeline";

const serviceOf = (pipeline: Pipeline): string => `traffic-${pipeline.names.topic}`;

/** Keeps good orders flowing from a process of its own, so that they go on after `scenario` has returned. */
export async function startTraffic(pipeline: Pipeline): Promise<void> {
  const script = path.join(LAB_SOURCE_DIR, "harness", "traffic-main.ts");
  const args = ["--import", "tsx", script, pipeline.names.topic];
  await startService(serviceOf(pipeline), process.execPath, args, { LAB_DIR: labPath() });
  await waitUntilServing(serviceOf(pipeline), async () => {
    const committed = [...(await pipeline.committedOffsets()).values()].reduce((sum, offset) => sum + offset, 0n);
    if (committed <= pipeline.produced.length) throw new Error("None of its records has been committed yet.");
  });
}

export function stopTraffic(pipeline: Pipeline): Promise<void> {
  return stopService(serviceOf(pipeline));
}
