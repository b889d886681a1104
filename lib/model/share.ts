import { z } from "zod";
import { instantSchema } from "./time";

export const audienceSchema = z.enum(["manager", "engineer"]);
export type Audience = z.infer<typeof audienceSchema>;

export const subjectSchema = z.object({ kind: z.enum(["run", "incident"]), id: z.string() });
export type Subject = z.infer<typeof subjectSchema>;

/** A share link, without its secret. */
export const shareSchema = z.object({
  id: z.string(),
  subject: subjectSchema,
  audience: audienceSchema,
  /** Whom it was made for, to tell links apart when one has to be revoked. */
  label: z.string().nullable(),
  createdBy: z.string(),
  createdAt: instantSchema,
  expiresAt: instantSchema.nullable(),
  revokedAt: instantSchema.nullable(),
  status: z.enum(["active", "expired", "revoked"]),
});
export type Share = z.infer<typeof shareSchema>;

/** The only time that the link can be seen: the store keeps its hash. */
export const newShareSchema = shareSchema.extend({ path: z.string() });
export type NewShare = z.infer<typeof newShareSchema>;

export const AUDIENCE_LABELS: Record<Audience, string> = { manager: "Manager", engineer: "Engineer" };
