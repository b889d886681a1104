import { InputError } from "@/lib/input/errors";
import type { ImportResult } from "@/lib/model/bundle";
import { BUNDLE_LIMITS } from "@/lib/model/bundle-limits";
import type { Snapshot } from "@/lib/model/run";
import { audit, requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { isBundleConflict } from "@/lib/store/bundle-runs";
import { plural } from "@/lib/wording/count";
import { readBundle } from "../read-bundle";

/** Stores a bundle or a recording, marked as made elsewhere: all of it or none. Harmless when repeated. */
export async function importBundle(
  ctx: ServiceContext,
  bytes: Uint8Array,
  mostMib: number = BUNDLE_LIMITS.fileMib,
): Promise<ImportResult> {
  requireInvestigator(ctx);
  const result = await readBundle(bytes, mostMib)
    .then((file) => ("format" in file ? ctx.store.bundles.add(file) : addRecording(ctx, file)))
    .catch((error: unknown) => {
      if (error instanceof InputError) throw new ServiceError("invalid", error.message);
      throw isBundleConflict(error) ? new ServiceError("conflict", error.message) : error;
    });
  const { subject, changed, runsAdded, notesAdded } = result;
  if (changed) await audit(ctx, "import", subject, `${plural(runsAdded, "run")} and ${plural(notesAdded, "note")}`);
  return result;
}

async function addRecording(ctx: ServiceContext, snapshot: Snapshot): Promise<ImportResult> {
  const changed = await ctx.store.runs.addRecorded(snapshot);
  return { subject: { kind: "run", id: snapshot.run.id }, changed, runsAdded: Number(changed), notesAdded: 0 };
}
