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
        actor_kind: actor.kind,
        actor_name: actor.name,
        action,
        target_kind: target?.kind ?? null,
        target_id: target?.id ?? null,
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
    return rows.map((row) => ({
      id: row.id,
      at: row.at,
      actor: { kind: row.actor_kind, name: row.actor_name },
      action: row.action,
      target: row.target_kind && row.target_id !== null ? { kind: row.target_kind, id: row.target_id } : null,
      detail: row.detail,
    }));
  }
}
