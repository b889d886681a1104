import type { Kysely } from "kysely";
import { type BundledRun, headerIn } from "@/lib/model/bundle";
import { wholeBasisSchema } from "./migrations";
import { finishedColumns, newRow } from "./run-rows";
import { snapshotRow } from "./runs";
import type { RunRow, Tables } from "./tables";

/** A bundle cannot be stored beside what is here. The message tells the person why, and what to do. */
export class BundleConflict extends Error {
  override name = "BundleConflict";
}

/** By name: Next bundles each route apart, and the store may come from another route's copy of this file. */
export const isBundleConflict = (error: unknown): error is BundleConflict =>
  error instanceof Error && error.name === "BundleConflict";

export const ELSEWHERE =
  "To look at the bundle, import it into another store: with no PostgreSQL address, and ROWTRACE_DATA_DIR set to another folder.";

export interface PackedRun {
  row: RunRow;
  snapshot: Tables["run_snapshots"] | null;
  repeats: string | null;
}

/** Apart from storing, so that no transaction is open while snapshots are compressed. */
export async function packRun(run: BundledRun): Promise<PackedRun> {
  const row = newRow({ ...headerIn(run), recorded: true });
  const { status, repeats } = run;
  if (status !== "finished") return { row: { ...row, status, error: run.error }, snapshot: null, repeats };
  return {
    row: { ...row, ...finishedColumns(run.snapshot.run) },
    snapshot: await snapshotRow(row.id, { ...run.snapshot, ...wholeBasisSchema.parse(run.snapshot) }),
    repeats,
  };
}

function isSameRun(held: RunRow, brought: RunRow): boolean {
  const asked = (row: RunRow): string => JSON.stringify([row.pipeline, row.window_from, row.window_to]);
  const found = (row: RunRow): string => {
    const { outcome, headline } = JSON.parse(row.result ?? "") as Record<string, unknown>;
    return JSON.stringify([row.pipeline, row.updated_at, outcome, headline]);
  };
  const mark = held.result === null || brought.result === null ? asked : found;
  return mark(held) === mark(brought);
}

/** `local`: this installation made that very run, which stays untouched. */
export async function storeRun(db: Kysely<Tables>, run: PackedRun): Promise<"added" | "held" | "local"> {
  const { row, snapshot } = run;
  const held = await db.selectFrom("runs").selectAll().where("id", "=", row.id).executeTakeFirst();
  if (held && !isSameRun(held, row)) {
    throw new BundleConflict(`Another run with the id "${row.id}" is here already. ${ELSEWHERE}`);
  }
  if (held?.origin === "local") return "local";
  if (held && (held.status === "finished" || !snapshot)) return "held";
  if (held) await replaceUnfinished(db, row);
  else await db.insertInto("runs").values(row).execute();
  if (snapshot) await db.insertInto("run_snapshots").values(snapshot).execute();
  return "added";
}

/** A run that looked interrupted can still finish. Its row is frozen, so it is swapped, and its ties are made again. */
async function replaceUnfinished(db: Kysely<Tables>, row: RunRow): Promise<void> {
  const filed = await db.deleteFrom("incident_runs").where("run_id", "=", row.id).returningAll().execute();
  const repeats = await db
    .deleteFrom("run_repeats")
    .where((eb) => eb.or({ run_id: row.id, earlier_id: row.id }))
    .returningAll()
    .execute();
  await db.deleteFrom("runs").where("id", "=", row.id).execute();
  await db.insertInto("runs").values(row).execute();
  if (filed.length > 0) await db.insertInto("incident_runs").values(filed).execute();
  if (repeats.length > 0) await db.insertInto("run_repeats").values(repeats).execute();
}

/** False where the run is tied to an earlier one already. */
export async function storeRepeat(db: Kysely<Tables>, id: string, earlierId: string): Promise<boolean> {
  const added = await db
    .insertInto("run_repeats")
    .values({ run_id: id, earlier_id: earlierId })
    .onConflict((conflict) => conflict.column("run_id").doNothing())
    .returning("run_id")
    .executeTakeFirst();
  return added !== undefined;
}
