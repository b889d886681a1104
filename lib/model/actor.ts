import { z } from "zod";
import type { Share } from "./share";

export const ROLES = ["investigator", "viewer"] as const;
export const roleSchema = z.enum(ROLES);
export type Role = z.infer<typeof roleSchema>;

/** Someone with a role. `operator` is whoever has a shell here, or reaches a server that has no sign-in. */
export const meSchema = z.object({
  kind: z.enum(["operator", "account", "oidc", "token"]),
  name: z.string(),
  role: roleSchema,
});
export type Member = z.infer<typeof meSchema>;

/** Who is asking. */
export type Actor = Member | { kind: "link"; share: Share } | { kind: "anonymous" };

export const OPERATOR: Member = { kind: "operator", name: "Local user", role: "investigator" };
export const ANONYMOUS: Actor = { kind: "anonymous" };

export const isMember = (actor: Actor): actor is Member => actor.kind !== "link" && actor.kind !== "anonymous";

export const mayChange = (actor: Actor): boolean => isMember(actor) && actor.role === "investigator";

/** Whether the actor may be shown payloads, ids, SQL and exception text. Everyone else gets briefings. */
export const seesDetail = (actor: Actor): boolean =>
  actor.kind === "link" ? actor.share.audience === "engineer" : mayChange(actor);

export const ROLE_LABELS: Record<Role, string> = { investigator: "Investigator", viewer: "Viewer" };
