import type { Kysely } from "kysely";
import type { AuditAction, AuditEntry } from "@/lib/model/audit";
import type { Tables } from "./tables";

export class AuditLog {
  constructor(private readonly db: Kysely<Tables>) {}

  async append({ actor, action, target, detail }: Omit<AuditEntry, "id" | "at">): Promise<void> {
    await this.db
      .insertInto("audit_log")
      .values({
        at: new Date().toISOString(),
        actorKind: actor.kind,
        actorName: actor.name,
        action,
        targetKind: target?.kind ?? null,
        targetId: target?.id ?? null,
        detail,
      })
      .execute();
  }

  /** Newest first. */
  async list(filter: { action?: AuditAction; before?: number; limit: number }): Promise<AuditEntry[]> {
    let query = this.db.selectFrom("audit_log").selectAll();
    if (filter.action) query = query.where("action", "=", filter.action);
    if (filter.before !== undefined) query = query.where("id", "<", filter.before);
    const rows = await query.orderBy("id", "desc").limit(filter.limit).execute();
    return rows.map(({ actorKind, actorName, targetKind, targetId, ...entry }) => ({
      ...entry,
      actor: { kind: actorKind, name: actorName },
      target: targetKind && targetId !== null ? { kind: targetKind, id: targetId } : null,
    }));
  }
}
