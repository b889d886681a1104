import { openIncident } from "@/lib/incidents/verbs/open-incident";
import type { ServiceContext } from "@/lib/service/context";
import { findRun } from "@/lib/service/find";
import { importBundle } from "./import-bundle";

/** Stores the runs' bundles, and opens an incident for each that found trouble. It says how many that were. */
export async function stageDemo(ctx: ServiceContext, bundles: Uint8Array[]): Promise<number> {
  let incidents = 0;
  // The list shows the newest first, and the first bundle is the one to start with.
  for (const bundle of bundles.toReversed()) {
    const { id } = (await importBundle(ctx, bundle)).subject;
    if ((await findRun(ctx, id)).result?.outcome === "all-accounted-for") continue;
    await openIncident(ctx, { runs: [id] });
    incidents += 1;
  }
  return incidents;
}
