import { z } from "zod";
import { type AuditEntry, auditEntrySchema } from "@/lib/model/audit";
import { requireInvestigator } from "./access";
import type { ServiceContext } from "./context";
import { fields, oneOf, pageLimit, parseInput } from "./parse-input";

const BEFORE = "Give the id of an entry.";

export const auditFilterSchema = fields("The audit log", {
  action: oneOf("The action", auditEntrySchema.shape.action.options as [AuditEntry["action"]]).optional(),
  before: z.coerce.number(BEFORE).int(BEFORE).optional(),
  limit: pageLimit(1000).default(100),
});

/** Newest first. */
export async function listAudit(ctx: ServiceContext, filter: unknown = {}): Promise<AuditEntry[]> {
  requireInvestigator(ctx);
  return ctx.store.audit.list(parseInput(auditFilterSchema, filter));
}
