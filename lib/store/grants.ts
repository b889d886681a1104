import type { Kysely } from "kysely";
import { shareSchema, type Share, type Subject } from "@/lib/model/share";
import { TOKEN_PREFIX, tokenSchema, type Holder, type Token } from "@/lib/model/sign-in";
import { atomically, changes } from "./database";
import { hashOfSecret, newId, newSecret } from "./ids";
import { holderColumns, holderOf } from "./sign-in";
import type { Tables } from "./tables";

// Share links and API tokens: secrets that grant access until they expire or are revoked.

export const SHARE_PREFIX = "rts";

type GrantTable = "shares" | "tokens";

function newGrant(secret: string) {
  return { id: newId(), secretHash: hashOfSecret(secret), createdAt: new Date().toISOString(), revokedAt: null };
}

function statusOf({ expiresAt, revokedAt }: Tables[GrantTable]): Share["status"] {
  if (revokedAt !== null) return "revoked";
  return expiresAt !== null && Date.parse(expiresAt) <= Date.now() ? "expired" : "active";
}

abstract class GrantStore<Table extends GrantTable, Grant> {
  protected abstract readonly table: GrantTable;

  constructor(protected readonly db: Kysely<Tables>) {}

  /** It parses the row, which drops whatever the schema does not list, such as the secret's hash. */
  protected abstract grantOf(row: Tables[Table]): Grant;

  async bySecret(secret: string): Promise<Grant | null> {
    return (await this.matching({ secretHash: hashOfSecret(secret) }))[0] ?? null;
  }

  async byId(id: string): Promise<Grant | null> {
    return (await this.matching({ id }))[0] ?? null;
  }

  /** False where it was revoked already. */
  revoke(id: string): Promise<boolean> {
    const standing = this.db.updateTable(this.table).where("id", "=", id).where("revokedAt", "is", null);
    return changes(this.db, standing.set({ revokedAt: new Date().toISOString() }));
  }

  /** Newest first. */
  protected async matching(columns: Partial<Tables[GrantTable]>): Promise<Grant[]> {
    const all = this.db.selectFrom(this.table).selectAll().orderBy("createdAt", "desc").orderBy("id");
    const rows = await all.where((eb) => eb.and(columns)).execute();
    return rows.map((row) => this.grantOf(row as Tables[Table]));
  }
}

type WantedShare = Pick<Share, "subject" | "audience" | "label" | "createdBy" | "expiresAt">;

export class ShareStore extends GrantStore<"shares", Share> {
  protected readonly table = "shares";

  async create({ subject, ...wanted }: WantedShare): Promise<{ share: Share; secret: string }> {
    const secret = newSecret(SHARE_PREFIX);
    const row = { ...wanted, ...newGrant(secret), subjectKind: subject.kind, subjectId: subject.id };
    await atomically(this.db, async (tx) => {
      await tx.insertInto("shares").values(row).execute();
      // No foreign key ties a link to its run, and pruning may just have taken it.
      if (subject.kind === "run") {
        await tx.selectFrom("runs").select("id").where("id", "=", subject.id).executeTakeFirstOrThrow();
      }
    });
    return { share: this.grantOf(row), secret };
  }

  list(subject?: Subject): Promise<Share[]> {
    return this.matching(subject ? { subjectKind: subject.kind, subjectId: subject.id } : {});
  }

  protected grantOf(row: Tables["shares"]): Share {
    return shareSchema.parse({ ...row, subject: { kind: row.subjectKind, id: row.subjectId }, status: statusOf(row) });
  }
}

/** The token as it was made. What its holder may still do is the service's to say. */
export interface StoredToken {
  token: Token;
  holder: Holder;
}

export class TokenStore extends GrantStore<"tokens", StoredToken> {
  protected readonly table = "tokens";

  async create(
    holder: Holder,
    wanted: Pick<Token, "label" | "role" | "createdBy" | "expiresAt">,
  ): Promise<{ token: Token; secret: string }> {
    const secret = newSecret(TOKEN_PREFIX);
    const row = { ...wanted, ...newGrant(secret), ...holderColumns(holder), lastUsedAt: null };
    await this.db.insertInto("tokens").values(row).execute();
    return { token: this.grantOf(row).token, secret };
  }

  list(): Promise<StoredToken[]> {
    return this.matching({});
  }

  async markUsed(id: string): Promise<void> {
    await this.db.updateTable("tokens").set({ lastUsedAt: new Date().toISOString() }).where("id", "=", id).execute();
  }

  protected grantOf(row: Tables["tokens"]): StoredToken {
    return { token: tokenSchema.parse({ ...row, status: statusOf(row) }), holder: holderOf(row) };
  }
}
