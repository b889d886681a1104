import type { AuditAction, AuditEntry } from "@/lib/model/audit";
import { actorOf } from "./access";
import type { ServiceContext } from "./context";

/** `detail` must hold no secret and no part of a record or a note. */
export async function audit(
  ctx: ServiceContext,
  action: AuditAction,
  target: AuditEntry["target"],
  detail = "",
): Promise<void> {
  const actor = actorOf(ctx);
  const name = actor.kind === "link" ? actor.share.id : actor.kind === "anonymous" ? "" : actor.name;
  await ctx.store.audit.append({ actor: { kind: actor.kind, name }, action, target, detail });
}
