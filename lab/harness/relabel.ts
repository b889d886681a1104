import type { Produced } from "./pipeline";
import { confirmFates, type Bucket, type Fate } from "./truth";

/**
 * Reading the table cannot tell a lost row from one that is queued or was deleted. This confirms that just `records`
 * have no row, and gives them the bucket that the scenario has proved.
 */
export function absentAs(bucket: Bucket, records: Produced[], fates: Fate[]): Fate[] {
  confirmFates(fates, { lost: records });
  return fates.map((fate) => (fate.bucket === "lost" ? { ...fate, bucket } : fate));
}
