import { audit, requireDetail } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { encodeRecording } from "@/lib/store/recording";

/** A finished run's whole snapshot, in the form that `importRecording` takes. */
export async function exportRecording(ctx: ServiceContext, id: string): Promise<Uint8Array> {
  await requireDetail(ctx, { kind: "run", id });
  const snapshot = await ctx.store.runs.snapshot(id);
  if (!snapshot) throw new ServiceError("not-found", `There is no finished run "${id}".`);
  await audit(ctx, "export", { kind: "run", id }, "recording");
  return encodeRecording(snapshot);
}
