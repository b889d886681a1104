import { InputError } from "@/lib/input/errors";
import type { ImportResult } from "@/lib/model/bundle";
import { BUNDLE_LIMITS } from "@/lib/model/bundle-limits";
import { audit, requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { isBundleConflict } from "@/lib/store/bundle-runs";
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
