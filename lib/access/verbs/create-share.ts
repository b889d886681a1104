import type { NewShare, Subject } from "@/lib/model/share";
import { requireInvestigator } from "@/lib/service/access";
import { audit } from "@/lib/service/audit";
import type { ServiceContext } from "@/lib/service/context";
import { expiryAfter } from "@/lib/service/expiry";
import { findIncident } from "@/lib/service/find-incident";
import { findRun, unlessPruned } from "@/lib/service/find-run";
import { fields, oneOf, parseInput, typedLine } from "@/lib/service/parse-input";

export const newShareInputSchema = fields("A share link", {
  audience: oneOf("The audience", ["manager", "engineer"]),
  expiresIn: typedLine("the time to expiry", 100).nullish().describe("A duration such as 1d, or never. By default 7d."),
  label: typedLine("the label", 100).nullish(),
});

export async function createShare(ctx: ServiceContext, subject: Subject, raw: unknown): Promise<NewShare> {
  const { name } = requireInvestigator(ctx);
  const { audience, expiresIn, label } = parseInput(newShareInputSchema, raw);
  const expiresAt = expiryAfter(expiresIn || "7d");
  await (subject.kind === "run" ? findRun : findIncident)(ctx, subject.id);
  const wanted = { subject, audience, label: label || null, createdBy: name, expiresAt };
  const runIds = subject.kind === "run" ? [subject.id] : [];
  const { share, secret } = await unlessPruned(ctx, runIds, null, ctx.store.shares.create(wanted));
  await audit(ctx, "share.create", subject, `Link ${share.id} for ${audience}s, until ${expiresAt ?? "revoked"}.`);
  return { ...share, path: `/s/${secret}` };
}
