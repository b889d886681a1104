import type { Share } from "@/lib/model/share";
import type { ServiceContext } from "../context";
import { ServiceError } from "../errors";

export type LinkContext = ServiceContext & { actor: { kind: "link"; share: Share } };

/** The context of a link's holder, whoever else they are. A dead link and a wrong one get the same answer. */
export async function openLink(ctx: ServiceContext, secret: string): Promise<LinkContext> {
  const share = await ctx.store.shares.bySecret(secret);
  if (share?.status === "active") return { ...ctx, actor: { kind: "link", share } };
  throw new ServiceError("not-found", "This link has expired, was revoked, or is incomplete. Ask for a new one.");
}
