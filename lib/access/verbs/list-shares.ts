import type { Share, Subject } from "@/lib/model/share";
import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { findIncident } from "@/lib/service/find-incident";
import { findRun } from "@/lib/service/find-run";

/** Newest first, the expired and the revoked too. With no subject, every link of the installation. */
export async function listShares(ctx: ServiceContext, subject?: Subject): Promise<Share[]> {
  requireInvestigator(ctx);
  if (subject) await (subject.kind === "run" ? findRun : findIncident)(ctx, subject.id);
  return ctx.store.shares.list(subject);
}
