import type { Share, Subject } from "@/lib/model/share";
import { requireInvestigator } from "../access";
import type { ServiceContext } from "../context";
import { findRun } from "../find-run";
import { findIncident } from "../incidents/find-incident";

/** Newest first, the expired and the revoked too. With no subject, every link of the installation. */
export async function listShares(ctx: ServiceContext, subject?: Subject): Promise<Share[]> {
  requireInvestigator(ctx);
  if (subject) await (subject.kind === "run" ? findRun : findIncident)(ctx, subject.id);
  return ctx.store.shares.list(subject);
}
