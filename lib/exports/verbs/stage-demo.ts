import { openIncident } from "@/lib/incidents/verbs/open-incident";
import type { ServiceContext } from "@/lib/service/context";
import { findRun } from "@/lib/service/find";
import { importRecording } from "./import-recording";

/** Stores the recordings, and opens an incident for each that found trouble. It says how many that were. */
export async function stageDemo(ctx: ServiceContext, recordings: Uint8Array[]): Promise<number> {
  let incidents = 0;
  // The list shows the newest first, and the first recording is the one to start with.
  for (const recording of recordings.toReversed()) {
    const { id } = await importRecording(ctx, recording);
    if ((await findRun(ctx, id)).result?.outcome === "all-accounted-for") continue;
    await openIncident(ctx, { runs: [id] });
    incidents += 1;
  }
  return incidents;
}
