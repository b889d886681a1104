import type { Member } from "@/lib/model/actor";
import { accountKey, type Account, type Holder, type OidcSettings } from "@/lib/model/sign-in";
import type { ServiceContext } from "@/lib/service/context";
import { hashOfSecret } from "@/lib/store/ids";
import { roleOfGroups } from "../oidc";

export function accountHolder({ name, passwordHash }: Account): Holder {
  return { kind: "account", id: accountKey(name), stamp: hashOfSecret(passwordHash) };
}

export function oidcHolder({ issuer, clientId }: OidcSettings, subject: string): Holder {
  return { kind: "oidc", id: subject, stamp: hashOfSecret(`${issuer} ${clientId}`) };
}

/** Who the holder is under today's config. Null for someone who could no longer sign in as they did. */
export async function memberOf({ config, store }: ServiceContext, holder: Holder): Promise<Member | null> {
  if (holder.kind === "operator") return { kind: "operator", name: holder.id, role: "investigator" };
  if (holder.kind === "account") {
    const account = config.signIn?.accounts.get(holder.id);
    if (!account || accountHolder(account).stamp !== holder.stamp) return null;
    return { kind: "account", name: account.name, role: account.role };
  }
  const oidc = config.signIn?.oidc;
  if (!oidc || oidcHolder(oidc, holder.id).stamp !== holder.stamp) return null;
  const user = await store.oidcUsers.find(holder);
  const role = user && roleOfGroups(oidc, user.groups);
  return role && { kind: "oidc", name: user.name, role };
}
