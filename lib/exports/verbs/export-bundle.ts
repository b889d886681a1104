import { BUNDLE_FORMAT, BUNDLE_VERSION, type Bundle, type BundledRun } from "@/lib/model/bundle";
import { BUNDLE_LIMITS, MIB } from "@/lib/model/bundle-limits";
import type { IncidentHeader } from "@/lib/model/incident";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { exportableAncestors } from "./export-ancestors";

// For verbs that have checked the actor already.

/** With the runs that it repeats, without which a repair would read as if nothing had ever been missing. */
export async function bundleOfRun(ctx: ServiceContext, id: string): Promise<string> {
  const earlier = await exportableAncestors(ctx, id);
  return write(ctx, { subject: { kind: "run", id }, incident: null }, [...earlier.map((run) => run.id), id]);
}

export async function bundleOfIncident(ctx: ServiceContext, header: IncidentHeader): Promise<string> {
  const { id, title, status, owner, nextUpdateAt, createdAt, updatedAt } = header;
  const events = await ctx.store.incidents.events(id);
  const incident = { title, status, owner, nextUpdateAt, createdAt, updatedAt, events };
  const runIds = (await ctx.store.incidents.runs(id)).map((run) => run.id);
  return write(ctx, { subject: { kind: "incident", id }, incident }, runIds);
}

async function write(ctx: ServiceContext, about: Pick<Bundle, "subject" | "incident">, ids: string[]): Promise<string> {
  const exportedAt = new Date().toISOString();
  const head = JSON.stringify({ format: BUNDLE_FORMAT, formatVersion: BUNDLE_VERSION, exportedAt, ...about });
  // A run at a time, so that an incident that is too large is refused before it fills the memory.
  const runs = new Map<string, string>();
  let bytes = Buffer.byteLength(head);
  for (const id of ids) {
    const repeats = (await ctx.store.runs.ancestors(id)).find((earlier) => runs.has(earlier.id))?.id ?? null;
    const run = await bundled(ctx, id, repeats);
    if (!run) continue;
    const json = JSON.stringify(run);
    bytes += Buffer.byteLength(json);
    if (bytes > BUNDLE_LIMITS.fileMib * MIB) {
      throw new ServiceError("conflict", `The bundle would be over ${BUNDLE_LIMITS.fileMib} MiB. Export single runs.`);
    }
    runs.set(id, json);
  }
  if (runs.size === 0) throw new ServiceError("conflict", "No run has ended yet. Export it once one has.");
  return `${head.slice(0, -1)},"runs":[\n${[...runs.values()].join(",\n")}\n]}\n`;
}

/** Null for a run that is under way. Elsewhere it would never end. */
async function bundled(ctx: ServiceContext, id: string, repeats: string | null): Promise<BundledRun | null> {
  const state = await ctx.store.runs.state(id);
  if (!state || state.status === "running") return null;
  const { pipeline, window, timezone, startedAt, recorded } = state;
  if (state.status !== "finished") {
    return { status: state.status, repeats, header: { id, pipeline, window, timezone, startedAt }, error: state.error };
  }
  const snapshot = await ctx.store.runs.snapshot(id);
  if (!snapshot) return null;
  // The other installation does not have this config to take the pipeline's words from.
  const impact = snapshot.run.impact ?? (recorded ? undefined : ctx.config.pipelines.get(pipeline)?.impact);
  return { status: "finished", repeats, snapshot: { ...snapshot, run: { ...snapshot.run, impact } } };
}
