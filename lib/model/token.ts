import { z } from "zod";
import { roleSchema } from "./actor";
import { instantSchema } from "./time";

export const TOKEN_PREFIX = "rta";

/** An API token, without its secret. */
export const tokenSchema = z.object({
  id: z.string(),
  label: z.string(),
  /** What it may do now, which is never more than its maker may. */
  role: roleSchema,
  createdBy: z.string(),
  createdAt: instantSchema,
  expiresAt: instantSchema.nullable(),
  /** To the minute. */
  lastUsedAt: instantSchema.nullable(),
  revokedAt: instantSchema.nullable(),
  /** `orphaned`: its maker was removed, has no role, or has a new password. */
  status: z.enum(["active", "expired", "revoked", "orphaned"]),
});
export type Token = z.infer<typeof tokenSchema>;

/** The only time that the secret can be seen: the store keeps its hash. */
export const newTokenSchema = tokenSchema.extend({ secret: z.string() });
export type NewToken = z.infer<typeof newTokenSchema>;
