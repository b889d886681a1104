import type { Share, Subject } from "@/lib/model/share";
import type { ServiceContext } from "@/lib/service/context";
import { findIncident } from "@/lib/service/find-incident";
import { findRun } from "@/lib/service/find-run";
import { formatWindow } from "@/lib/wording/time";
import { listShares } from "./list-shares";

async function nameOf(ctx: ServiceContext, { kind, id }: Subject): Promise<string> {
  if (kind === "incident") return (await findIncident(ctx, id)).title;
  const { pipeline, window, timezone } = await findRun(ctx, id);
  return `${pipeline}, ${formatWindow(window, timezone)} ${timezone}`;
}

/** Every link of the installation, newest first, with the name of what it shows. */
export async function listNamedShares(ctx: ServiceContext): Promise<(Share & { subjectName: string })[]> {
  const shares = await listShares(ctx);
  return Promise.all(shares.map(async (share) => ({ ...share, subjectName: await nameOf(ctx, share.subject) })));
}
