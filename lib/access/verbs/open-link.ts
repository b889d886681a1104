import type { Share } from "@/lib/model/share";
import { audit } from "@/lib/service/audit";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { logOf } from "@/lib/service/log";

export type LinkContext = ServiceContext & { actor: { kind: "link"; share: Share } };

// A page asks again every few seconds for as long as it is open.
const RECORD_USE_EVERY_MS = 3_600_000;
const recordedMs = new Map<string, number>();

/** A store that is full must not keep people from an answer that it already holds. */
async function recordUse(ctx: LinkContext): Promise<void> {
  const { id, subject, audience } = ctx.actor.share;
  if (Date.now() - (recordedMs.get(id) ?? 0) < RECORD_USE_EVERY_MS) return;
  recordedMs.set(id, Date.now());
  await audit(ctx, "share.open", subject, `Link ${id} for ${audience}s.`).catch((err: unknown) => {
    recordedMs.delete(id);
    logOf(ctx).error({ event: "server.error", err }, "The use of a link could not be recorded.");
  });
}

/** The context of a link's holder, whoever else they are. A dead link and a wrong one get the same answer. */
export async function openLink(ctx: ServiceContext, secret: string): Promise<LinkContext> {
  const share = await ctx.store.shares.bySecret(secret);
  if (share?.status === "active") {
    const holder: LinkContext = { ...ctx, actor: { kind: "link", share } };
    await recordUse(holder);
    return holder;
  }
  throw new ServiceError("not-found", "This link has expired, was revoked, or is incomplete. Ask for a new one.");
}
