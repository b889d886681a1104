import type { Kysely } from "kysely";
import type { Share, Subject } from "@/lib/model/share";
import { TOKEN_PREFIX, type Holder, type Token } from "@/lib/model/sign-in";
import { atomically } from "./database";
import { hashOfSecret, newId, newSecret } from "./ids";
import { holderColumns, holderOf } from "./sign-in";
import type { GrantColumns, ShareRow, Tables, TokenRow } from "./tables";

// Share links and API tokens: secrets that grant access until they expire or are revoked.

export const SHARE_PREFIX = "rts";

const newGrant = (secret: string, { createdBy, expiresAt }: Pick<Share, "createdBy" | "expiresAt">): GrantColumns => ({
  id: newId(),
  secret_hash: hashOfSecret(secret),
  created_by: createdBy,
  created_at: new Date().toISOString(),
  expires_at: expiresAt,
  revoked_at: null,
});

function grantOf(row: GrantColumns): Omit<Share, "subject" | "audience" | "label"> {
  const expired = row.expires_at !== null && Date.parse(row.expires_at) <= Date.now();
  return {
    id: row.id,
    createdBy: row.created_by,
    createdAt: row.created_at,
    expiresAt: row.expires_at,
    revokedAt: row.revoked_at,
    status: row.revoked_at !== null ? "revoked" : expired ? "expired" : "active",
  };
}

async function revoke(db: Kysely<Tables>, table: "shares" | "tokens", id: string): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable(table)
    .set({ revoked_at: new Date().toISOString() })
    .where("id", "=", id)
    .where("revoked_at", "is", null)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0n;
}

export class ShareStore {
  constructor(private readonly db: Kysely<Tables>) {}

  async create(
    wanted: Pick<Share, "subject" | "audience" | "label" | "createdBy" | "expiresAt">,
  ): Promise<{ share: Share; secret: string }> {
    const secret = newSecret(SHARE_PREFIX);
    const row: ShareRow = {
      ...newGrant(secret, wanted),
      subject_kind: wanted.subject.kind,
      subject_id: wanted.subject.id,
      audience: wanted.audience,
      label: wanted.label,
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
  revoke(id: string): Promise<boolean> {
    return revoke(this.db, "shares", id);
  }

  private async find(column: "id" | "secret_hash", value: string): Promise<Share | null> {
    const row = await this.db.selectFrom("shares").selectAll().where(column, "=", value).executeTakeFirst();
    return row ? shareOf(row) : null;
  }
}

function shareOf(row: ShareRow): Share {
  return {
    ...grantOf(row),
    subject: { kind: row.subject_kind, id: row.subject_id },
    audience: row.audience,
    label: row.label,
  };
}

/** The token as it was made. What its holder may still do is the service's to say. */
export interface StoredToken {
  token: Token;
  holder: Holder;
}

export class TokenStore {
  constructor(private readonly db: Kysely<Tables>) {}

  async create(
    holder: Holder,
    wanted: Pick<Token, "label" | "role" | "createdBy" | "expiresAt">,
  ): Promise<{ token: Token; secret: string }> {
    const secret = newSecret(TOKEN_PREFIX);
    const row: TokenRow = {
      ...newGrant(secret, wanted),
      label: wanted.label,
      role: wanted.role,
      ...holderColumns(holder),
      last_used_at: null,
    };
    await this.db.insertInto("tokens").values(row).execute();
    return { token: storedToken(row).token, secret };
  }

  bySecret(secret: string): Promise<StoredToken | null> {
    return this.find("secret_hash", hashOfSecret(secret));
  }

  byId(id: string): Promise<StoredToken | null> {
    return this.find("id", id);
  }

  /** Newest first. */
  async list(): Promise<StoredToken[]> {
    const rows = await this.db.selectFrom("tokens").selectAll().orderBy("created_at", "desc").orderBy("id").execute();
    return rows.map(storedToken);
  }

  async markUsed(id: string): Promise<void> {
    await this.db.updateTable("tokens").set({ last_used_at: new Date().toISOString() }).where("id", "=", id).execute();
  }

  /** False where it was revoked already. */
  revoke(id: string): Promise<boolean> {
    return revoke(this.db, "tokens", id);
  }

  private async find(column: "id" | "secret_hash", value: string): Promise<StoredToken | null> {
    const row = await this.db.selectFrom("tokens").selectAll().where(column, "=", value).executeTakeFirst();
    return row ? storedToken(row) : null;
  }
}

function storedToken(row: TokenRow): StoredToken {
  const token: Token = {
    ...grantOf(row),
    label: row.label,
    role: row.role,
    lastUsedAt: row.last_used_at,
  };
  return { token, holder: holderOf(row) };
}
