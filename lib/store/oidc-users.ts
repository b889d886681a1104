import type { Kysely } from "kysely";
import type { Holder } from "@/lib/model/sign-in";
import type { Tables } from "./tables";

export interface OidcUser {
  name: string;
  groups: string[];
}

/** What the provider said of each person at their last sign-in. */
export class OidcUserStore {
  constructor(private readonly db: Kysely<Tables>) {}

  async remember({ id, stamp }: Holder, { name, groups }: OidcUser): Promise<void> {
    const known = { name, group_names: JSON.stringify(groups) };
    await this.db
      .insertInto("oidc_users")
      .values({ stamp, subject: id, ...known })
      .onConflict((conflict) => conflict.columns(["stamp", "subject"]).doUpdateSet(known))
      .execute();
  }

  async find({ id, stamp }: Holder): Promise<OidcUser | null> {
    const row = await this.db
      .selectFrom("oidc_users")
      .selectAll()
      .where("stamp", "=", stamp)
      .where("subject", "=", id)
      .executeTakeFirst();
    return row ? { name: row.name, groups: JSON.parse(row.group_names) as string[] } : null;
  }
}
