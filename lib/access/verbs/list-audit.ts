import { z } from "zod";
import { auditEntrySchema, type AuditEntry } from "@/lib/model/audit";
import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { fields, oneOf, pageLimit, parseInput } from "@/lib/service/parse-input";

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
