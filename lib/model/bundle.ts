import { z } from "zod";
import { countSchema } from "./accounting";
import { subjectSchema } from "./share";

const MIB = 1024 * 1024;

/** `uploadBytes` must stay under `proxyClientMaxBodySize` in next.config.js, at which Next cuts a body silently. */
export const BUNDLE_LIMITS = { uploadBytes: 32 * MIB, unpackedBytes: 256 * MIB, events: 10_000 } as const;

export const importResultSchema = z.object({
  /** What to open. */
  subject: subjectSchema,
  /** False where all of it was here already. */
  changed: z.boolean(),
  runsAdded: countSchema,
  notesAdded: countSchema,
});
export type ImportResult = z.infer<typeof importResultSchema>;
