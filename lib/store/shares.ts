import type { Kysely } from "kysely";
import type { Share, Subject } from "@/lib/model/share";
import { atomically } from "./database";
import { hashOfSecret, newId, newSecret } from "./ids";
import type { ShareRow, Tables } from "./tables";

export const SHARE_PREFIX = "rts";

export class ShareStore {
  constructor(private readonly db: Kysely<Tables>) {}

  async create(
    wanted: Pick<Share, "subject" | "audience" | "label" | "createdBy" | "expiresAt">,
  ): Promise<{ share: Share; secret: string }> {
    const secret = newSecret(SHARE_PREFIX);
    const row: ShareRow = {
      id: newId(),
      secret_hash: hashOfSecret(secret),
      subject_kind: wanted.subject.kind,
      subject_id: wanted.subject.id,
      audience: wanted.audience,
      label: wanted.label,
      created_by: wanted.createdBy,
      created_at: new Date().toISOString(),
      expires_at: wanted.expiresAt,
      revoked_at: null,
    };
    await atomically(this.db, async (tx) => {
      await tx.insertInto("shares").values(row).execute();
      // No foreign key ties a link to its run, and pruning may just have taken it.
      if (row.subject_kind === "run") {
        await tx.selectFrom("runs").select("id").where("id", "=", row.subject_id).executeTakeFirstOrThrow();
      }
    });
    return { share: shareOf(row), secret };
  }

  bySecret(secret: string): Promise<Share | null> {
    return this.find("secret_hash", hashOfSecret(secret));
  }

  byId(id: string): Promise<Share | null> {
    return this.find("id", id);
  }

  /** Newest first. */
  async list(subject?: Subject): Promise<Share[]> {
    let query = this.db.selectFrom("shares").selectAll();
    if (subject) query = query.where("subject_kind", "=", subject.kind).where("subject_id", "=", subject.id);
    return (await query.orderBy("created_at", "desc").orderBy("id").execute()).map(shareOf);
  }

  /** False where it was revoked already. */
  async revoke(id: string): Promise<boolean> {
    const { numUpdatedRows } = await this.db
      .updateTable("shares")
      .set({ revoked_at: new Date().toISOString() })
      .where("id", "=", id)
      .where("revoked_at", "is", null)
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0n;
  }

  private async find(column: "id" | "secret_hash", value: string): Promise<Share | null> {
    const row = await this.db.selectFrom("shares").selectAll().where(column, "=", value).executeTakeFirst();
    return row ? shareOf(row) : null;
  }
}

function shareOf(row: ShareRow): Share {
  const expired = row.expires_at !== null && Date.parse(row.expires_at) <= Date.now();
  return {
    id: row.id,
    subject: { kind: row.subject_kind, id: row.subject_id },
    audience: row.audience,
    label: row.label,
    createdBy: row.created_by,
    createdAt: row.created_at,
    expiresAt: row.expires_at,
    revokedAt: row.revoked_at,
    status: row.revoked_at !== null ? "revoked" : expired ? "expired" : "active",
  };
}
