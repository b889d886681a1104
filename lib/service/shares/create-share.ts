import { parseDurationMs } from "@/lib/input/duration";
import { InputError } from "@/lib/input/errors";
import type { NewShare, Subject } from "@/lib/model/share";
import { requireInvestigator } from "../access";
import { audit } from "../audit";
import type { ServiceContext } from "../context";
import { findRun } from "../find-run";
import { findIncident } from "../incidents/find-incident";
import { blame, fields, oneOf, parseInput, typedLine } from "../parse-input";

const LONGEST_LIFE_MS = 3650 * 86_400_000;

export const newShareInputSchema = fields("A share link", {
  audience: oneOf("The audience", ["manager", "engineer"]),
  expiresIn: typedLine("the time to expiry", 100).nullish().describe("A duration such as 7d. With none it lasts."),
  label: typedLine("the label", 100).nullish(),
});

function expiryAfter(typed: string): string {
  const ms = parseDurationMs(typed);
  if (ms > LONGEST_LIFE_MS) throw new InputError("That is over ten years. Leave it out for a link that never expires.");
  return new Date(Date.now() + ms).toISOString();
}

export async function createShare(ctx: ServiceContext, subject: Subject, raw: unknown): Promise<NewShare> {
  const { name } = requireInvestigator(ctx);
  const { audience, expiresIn, label } = parseInput(newShareInputSchema, raw);
  const expiresAt = expiresIn ? blame("expiresIn", () => expiryAfter(expiresIn)) : null;
  await (subject.kind === "run" ? findRun : findIncident)(ctx, subject.id);
  const wanted = { subject, audience, label: label || null, createdBy: name, expiresAt };
  const { share, secret } = await ctx.store.shares.create(wanted);
  await audit(ctx, "share.create", subject, `Link ${share.id} for ${audience}s, until ${expiresAt ?? "revoked"}.`);
  return { ...share, path: `/s/${secret}` };
}
