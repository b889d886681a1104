import type { Kysely } from "kysely";
import type { Holder } from "@/lib/model/sign-in";
import { type Token, TOKEN_PREFIX } from "@/lib/model/token";
import { hashOfSecret, newId, newSecret } from "./ids";
import { holderColumns, holderOf } from "./sessions";
import type { Tables, TokenRow } from "./tables";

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
      id: newId(),
      secret_hash: hashOfSecret(secret),
      label: wanted.label,
      role: wanted.role,
      ...holderColumns(holder),
      created_by: wanted.createdBy,
      created_at: new Date().toISOString(),
      expires_at: wanted.expiresAt,
      last_used_at: null,
      revoked_at: null,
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
  async revoke(id: string): Promise<boolean> {
    const { numUpdatedRows } = await this.db
      .updateTable("tokens")
      .set({ revoked_at: new Date().toISOString() })
      .where("id", "=", id)
      .where("revoked_at", "is", null)
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0n;
  }

  private async find(column: "id" | "secret_hash", value: string): Promise<StoredToken | null> {
    const row = await this.db.selectFrom("tokens").selectAll().where(column, "=", value).executeTakeFirst();
    return row ? storedToken(row) : null;
  }
}

function storedToken(row: TokenRow): StoredToken {
  const expired = row.expires_at !== null && Date.parse(row.expires_at) <= Date.now();
  const token: Token = {
    id: row.id,
    label: row.label,
    role: row.role,
    createdBy: row.created_by,
    createdAt: row.created_at,
    expiresAt: row.expires_at,
    lastUsedAt: row.last_used_at,
    revokedAt: row.revoked_at,
    status: row.revoked_at !== null ? "revoked" : expired ? "expired" : "active",
  };
  return { token, holder: holderOf(row) };
}
