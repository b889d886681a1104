import { z } from "zod";
import { roleSchema } from "./actor";
import { instantSchema } from "./time";

/** Phones capitalise a name and add a space after it. */
export const accountKey = (typed: string): string => typed.normalize("NFKC").trim().toLowerCase();

/** Whom a session or a token stands for. It holds no role, since that is looked up anew at each request. */
export interface Holder {
  kind: "operator" | "account" | "oidc";
  /** An account's key, the provider's `sub`, or a user of this machine. */
  id: string;
  /** A digest of what vouched for them: the password's hash, or the provider. When that changes, they are out. */
  stamp: string;
}

/** Why a sign-in through the provider failed. Addresses carry the key, so nobody can put words of theirs on the page. */
export const OIDC_PROBLEMS = {
  "no-role":
    "The provider knows you, but you are in no group that has a role in Rowtrace. Ask whoever runs Rowtrace to add you.",
  denied: "The provider did not sign you in. Try again, or ask whoever runs it for access to Rowtrace.",
  stale: "That sign-in took too long, or was started in another browser or tab. Try again.",
  unreachable: "The sign-in provider does not answer. Try again in a moment.",
  misconfigured:
    "The provider's answer could not be accepted. Ask whoever runs Rowtrace to check signIn.oidc: the server's output says why.",
} as const;
export type OidcProblem = keyof typeof OIDC_PROBLEMS;

// Letters, digits and dots mean nothing to YAML, a shell or a .env file. The usual $ does.
export const PASSWORD_HASH = /^scrypt\.15\.8\.3\.([\da-f]{32})\.([\da-f]{64})$/;

export const TOKEN_PREFIX = "rta";

/** An API token, without its secret. */
export const tokenSchema = z.object({
  id: z.string(),
  label: z.string(),
  /** What it may do now, which is never more than its maker may. */
  role: roleSchema,
  createdBy: z.string(),
  createdAt: instantSchema,
  expiresAt: instantSchema.nullable(),
  /** To the minute. */
  lastUsedAt: instantSchema.nullable(),
  revokedAt: instantSchema.nullable(),
  /** `orphaned`: its maker was removed, has no role, or has a new password. */
  status: z.enum(["active", "expired", "revoked", "orphaned"]),
});
export type Token = z.infer<typeof tokenSchema>;

/** The only time that the secret can be seen: the store keeps its hash. */
export const newTokenSchema = tokenSchema.extend({ secret: z.string() });
export type NewToken = z.infer<typeof newTokenSchema>;
