import type { Bucket } from "@/lib/model/accounting";

/** How a row of a canal message can end up. */
export const INDEX_FATES = {} as const satisfies Record<string, readonly [Bucket, string]>;
