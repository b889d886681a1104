import { ROLES } from "@/lib/model/actor";
import type { Holder } from "@/lib/model/sign-in";
import type { NewToken } from "@/lib/model/token";
import { requireInvestigator } from "@/lib/service/access";
import { audit } from "@/lib/service/audit";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { expiryAfter } from "@/lib/service/expiry";
import { fields, oneOf, parseInput, typedLine } from "@/lib/service/parse-input";

export const newTokenInputSchema = fields("An API token", {
  label: typedLine("the label", 60).min(1, "Give a label that says what will use the token."),
  role: oneOf("The role", ROLES),
  expiresIn: typedLine("the time to expiry", 100).nullish().describe("A duration such as 90d. With none it lasts."),
});

export async function createToken(ctx: ServiceContext, raw: unknown): Promise<NewToken> {
  const { kind, name } = requireInvestigator(ctx);
  const holder: Holder | undefined = kind === "operator" ? { kind, id: name, stamp: "" } : ctx.holder;
  // Otherwise a stolen token could outlive its own revocation.
  if (kind === "token" || !holder) {
    throw new ServiceError("forbidden", "A token cannot make tokens. Sign in, or run `rowtrace token create`.");
  }
  const { label, role, expiresIn } = parseInput(newTokenInputSchema, raw);
  const expiresAt = expiryAfter(expiresIn || "never");
  const { token, secret } = await ctx.store.tokens.create(holder, { label, role, createdBy: name, expiresAt });
  const detail = `"${label}", as ${role}, until ${expiresAt?.slice(0, 10) ?? "revoked"}.`;
  await audit(ctx, "token.create", { kind: "token", id: token.id }, detail);
  return { ...token, secret };
}
