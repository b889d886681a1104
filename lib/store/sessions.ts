import type { Kysely } from "kysely";
import type { Holder } from "@/lib/model/sign-in";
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
    await this.db.deleteFrom("sessions").where("expires_at", "<=", now.toISOString()).execute();
    await this.db
      .insertInto("sessions")
      .values({
        secret_hash: hashOfSecret(secret),
        ...holderColumns(holder),
        created_at: now.toISOString(),
        expires_at: new Date(now.getTime() + lifeMs).toISOString(),
      })
      .execute();
    return secret;
  }

  /** `lifeMs` is today's setting, so shortening it also shortens the sessions that there are. */
  async holder(secret: string, lifeMs: number): Promise<Holder | null> {
    const row = await this.db
      .selectFrom("sessions")
      .selectAll()
      .where("secret_hash", "=", hashOfSecret(secret))
      .where("expires_at", ">", new Date().toISOString())
      .where("created_at", ">", new Date(Date.now() - lifeMs).toISOString())
      .executeTakeFirst();
    return row ? holderOf(row) : null;
  }

  async end(secret: string): Promise<void> {
    await this.db.deleteFrom("sessions").where("secret_hash", "=", hashOfSecret(secret)).execute();
  }
}

export function holderColumns({ kind, id, stamp }: Holder): HolderColumns {
  return { holder_kind: kind, holder_id: id, holder_stamp: stamp };
}

export function holderOf(row: HolderColumns): Holder {
  return { kind: row.holder_kind, id: row.holder_id, stamp: row.holder_stamp };
}
