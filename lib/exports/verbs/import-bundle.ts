import { openIncident } from "@/lib/incidents/verbs/change";
import { InputError } from "@/lib/input/errors";
import type { ImportResult } from "@/lib/model/bundle";
import { BUNDLE_LIMITS } from "@/lib/model/bundle-limits";
import { audit, requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findRun } from "@/lib/service/find";
import { isBundleConflict } from "@/lib/store/bundles";
import { plural } from "@/lib/wording/count";
import { readBundle } from "../read-bundle";

/** Stores a bundle, marked as made elsewhere: all of it or none. Harmless when repeated. */
export async function importBundle(
  ctx: ServiceContext,
  bytes: Uint8Array,
  mostMib: number = BUNDLE_LIMITS.fileMib,
): Promise<ImportResult> {
  requireInvestigator(ctx);
  const result = await readBundle(bytes, mostMib)
    .then((bundle) => ctx.store.bundles.add(bundle))
    .catch((error: unknown) => {
      if (error instanceof InputError) throw new ServiceError("invalid", error.message);
      throw isBundleConflict(error) ? new ServiceError("conflict", error.message) : error;
    });
  const { subject, changed, runsAdded, notesAdded } = result;
  if (changed) await audit(ctx, "import", subject, `${plural(runsAdded, "run")} and ${plural(notesAdded, "note")}`);
  return result;
}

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
