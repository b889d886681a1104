import type { Bucket } from "@/lib/model/accounting";

/** How a record of the source can end up at the mirror. */
export const MIRROR_FATES = {} as const satisfies Record<string, readonly [Bucket, string]>;
