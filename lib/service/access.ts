import { z } from "zod";
import { ANONYMOUS, isMember, mayChange, OPERATOR, seesDetail, type Actor, type Member } from "@/lib/model/actor";
import { auditEntrySchema, type AuditAction, type AuditEntry } from "@/lib/model/audit";
import type { Subject } from "@/lib/model/share";
import type { ServiceContext } from "./context";
import { ServiceError } from "./errors";
import { fields, oneOf, pageLimit, parseInput } from "./parse-input";

// Every verb starts with one of these checks. They come before any look-up, so a refusal never tells what exists.

/** A context, of which a verb that needs no store has only this much. */
export type Caller = Pick<ServiceContext, "config" | "actor">;

/** With sign-in configured, a context that names nobody is nobody, so a route that forgets to ask is refused. */
export function actorOf(ctx: Caller): Actor {
  return ctx.actor ?? (ctx.config.signIn ? ANONYMOUS : OPERATOR);
}

const signInFirst = (): ServiceError =>
  new ServiceError("unauthenticated", "Sign in first. A script sends an API token as Authorization: Bearer TOKEN.");

const beyondLink = (): ServiceError =>
  new ServiceError("forbidden", "A share link only shows what was shared. Sign in for anything else.");

/** Anyone who is signed in, whatever the role. */
export function requireMember(ctx: Caller): Member {
  const actor = actorOf(ctx);
  if (isMember(actor)) return actor;
  throw actor.kind === "link" ? beyondLink() : signInFirst();
}

export function requireInvestigator(ctx: Caller): Member {
  const member = requireMember(ctx);
  if (mayChange(member)) return member;
  throw new ServiceError("forbidden", "This takes the investigator role. Ask whoever runs Rowtrace for it.");
}

/** A member, or a link that reaches the subject. A link to an incident reaches its runs. */
export async function requireReader(ctx: ServiceContext, { kind, id }: Subject): Promise<Actor> {
  const actor = actorOf(ctx);
  if (actor.kind !== "link") return requireMember(ctx);
  const shared = actor.share.subject;
  if (shared.kind === kind && shared.id === id) return actor;
  const viaIncident = shared.kind === "incident" && kind === "run" && seesDetail(actor);
  if (viaIncident && (await ctx.store.incidents.holding(id))?.id === shared.id) return actor;
  throw beyondLink();
}

/** A reader who may see payloads, ids, SQL and exception text. */
export async function requireDetail(ctx: ServiceContext, subject: Subject): Promise<Actor> {
  const actor = await requireReader(ctx, subject);
  if (seesDetail(actor)) return actor;
  throw new ServiceError(
    "forbidden",
    `The detail is for investigators and engineers' links. The ${subject.kind}'s briefing has the answer in plain words.`,
  );
}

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

const BEFORE = "Give the id of an entry.";

export const auditFilterSchema = fields("The audit log", {
  action: oneOf("The action", auditEntrySchema.shape.action.options as [AuditEntry["action"]]).optional(),
  before: z.coerce.number(BEFORE).int(BEFORE).optional(),
  limit: pageLimit(1000).default(100),
});

/** Newest first. */
export async function listAudit(ctx: ServiceContext, filter: unknown = {}): Promise<AuditEntry[]> {
  requireInvestigator(ctx);
  return ctx.store.audit.list(parseInput(auditFilterSchema, filter));
}
