import type { Kysely } from "kysely";
import type { Holder } from "@/lib/model/sign-in";
import { atomically, upsert } from "./database";
import { hashOfSecret, newSecret } from "./ids";
import type { HolderColumns, Tables } from "./tables";

export class SessionStore {
  private key: string | undefined;

  constructor(private readonly db: Kysely<Tables>) {}

  /** Made at first use. It opens no session by itself, since a session also takes a secret that is stored hashed. */
  async cookieKey(): Promise<string> {
    if (this.key !== undefined) return this.key;
    const { secret } = await this.db
      .insertInto("server_keys")
      .values({ name: "cookies", secret: newSecret("") })
      .onConflict((conflict) => conflict.column("name").doUpdateSet({ name: "cookies" }))
      .returning("secret")
      .executeTakeFirstOrThrow();
    return (this.key = secret);
  }

  /** Returns the session's secret. */
  async create(holder: Holder, lifeMs: number): Promise<string> {
    const secret = newSecret("");
    const now = new Date();
    await this.db.deleteFrom("sessions").where("expiresAt", "<=", now.toISOString()).execute();
    await this.db
      .insertInto("sessions")
      .values({
        secretHash: hashOfSecret(secret),
        ...holderColumns(holder),
        createdAt: now.toISOString(),
        expiresAt: new Date(now.getTime() + lifeMs).toISOString(),
      })
      .execute();
    return secret;
  }

  /** `lifeMs` is today's setting, so shortening it also shortens the sessions that there are. */
  async holder(secret: string, lifeMs: number): Promise<Holder | null> {
    const row = await this.db
      .selectFrom("sessions")
      .selectAll()
      .where("secretHash", "=", hashOfSecret(secret))
      .where("expiresAt", ">", new Date().toISOString())
      .where("createdAt", ">", new Date(Date.now() - lifeMs).toISOString())
      .executeTakeFirst();
    return row ? holderOf(row) : null;
  }

  async end(secret: string): Promise<void> {
    await this.db.deleteFrom("sessions").where("secretHash", "=", hashOfSecret(secret)).execute();
  }
}

export function holderColumns({ kind, id, stamp }: Holder): HolderColumns {
  return { holderKind: kind, holderId: id, holderStamp: stamp };
}

export function holderOf(row: HolderColumns): Holder {
  return { kind: row.holderKind, id: row.holderId, stamp: row.holderStamp };
}

export type Attempt = Omit<Tables["sign_in_attempts"], "at">;

export interface AttemptLimit {
  perSource: number;
  perName: number;
  windowMs: number;
}

export class AttemptStore {
  constructor(private readonly db: Kysely<Tables>) {}

  /** Counts the attempt, or says false if it is over the limit. One transaction does both, so no race gets past it. */
  admit({ nameKey, sourceKey }: Attempt, { perSource, perName, windowMs }: AttemptLimit): Promise<boolean> {
    return atomically(this.db, async (tx) => {
      const since = new Date(Date.now() - windowMs).toISOString();
      await tx.deleteFrom("sign_in_attempts").where("at", "<=", since).execute();
      const made = await tx.selectFrom("sign_in_attempts").selectAll().where("nameKey", "=", nameKey).execute();
      if (made.length >= perName || made.filter((row) => row.sourceKey === sourceKey).length >= perSource) return false;
      await tx.insertInto("sign_in_attempts").values({ nameKey, sourceKey, at: new Date().toISOString() }).execute();
      return true;
    });
  }

  /** For an attempt that was admitted and then never checked. */
  async takeBack(attempt: Attempt): Promise<void> {
    await atomically(this.db, async (tx) => {
      // The rows have no key and may be equal, so all of them go, and all but the newest come back.
      const made = await deleting(tx, attempt).returningAll().execute();
      const kept = made.sort((a, b) => Date.parse(b.at) - Date.parse(a.at)).slice(1);
      if (kept.length > 0) await tx.insertInto("sign_in_attempts").values(kept).execute();
    });
  }

  async forget(attempt: Attempt): Promise<void> {
    await atomically(this.db, (tx) => deleting(tx, attempt).execute());
  }
}

function deleting(db: Kysely<Tables>, { nameKey, sourceKey }: Attempt) {
  return db.deleteFrom("sign_in_attempts").where("nameKey", "=", nameKey).where("sourceKey", "=", sourceKey);
}

export interface OidcUser {
  name: string;
  groups: string[];
}

/** What the provider said of each person at their last sign-in. */
export class OidcUserStore {
  constructor(private readonly db: Kysely<Tables>) {}

  async remember({ id, stamp }: Holder, { name, groups }: OidcUser): Promise<void> {
    const row = { stamp, subject: id, name, groupNames: JSON.stringify(groups) };
    await upsert(this.db, "oidc_users", row, "stamp", "subject");
  }

  async find({ id, stamp }: Holder): Promise<OidcUser | null> {
    const row = await this.db
      .selectFrom("oidc_users")
      .selectAll()
      .where("stamp", "=", stamp)
      .where("subject", "=", id)
      .executeTakeFirst();
    return row ? { name: row.name, groups: JSON.parse(row.groupNames) as string[] } : null;
  }
}
