import { z } from "zod";
import { instantSchema } from "./time";

export const AUDIT_ACTIONS = {
  "run.start": "Started a run",
  "run.cancel": "Cancelled a run",
  "run.delete": "Deleted a run",
  find: "Searched for ids",
  "incident.open": "Opened an incident",
  "incident.change": "Changed an incident",
  "incident.delete": "Deleted an incident",
  "note.add": "Wrote a note",
  "note.delete": "Deleted a note",
  "share.create": "Made a share link",
  "share.open": "Opened a share link",
  "share.revoke": "Revoked a share link",
  export: "Exported",
  import: "Imported",
  "token.create": "Made an API token",
  "token.revoke": "Revoked an API token",
  "sign-in": "Signed in",
  "sign-in.refused": "Was refused at sign-in",
  "sign-out": "Signed out",
} as const;
export type AuditAction = keyof typeof AUDIT_ACTIONS;

/** It names what was touched, and never holds a secret or any part of a record. */
export const auditEntrySchema = z.object({
  id: z.number().int(),
  at: instantSchema,
  /** A link is named by its id. */
  actor: z.object({ kind: z.enum(["operator", "account", "oidc", "token", "link", "anonymous"]), name: z.string() }),
  action: z.enum(Object.keys(AUDIT_ACTIONS) as [AuditAction]),
  target: z.object({ kind: z.enum(["run", "incident", "token"]), id: z.string() }).nullable(),
  detail: z.string(),
});
export type AuditEntry = z.infer<typeof auditEntrySchema>;
