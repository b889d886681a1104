import type { Metadata } from "next";
import type { ReactNode } from "react";
import { loadRunBriefing, renderRun } from "@/app/runs/render-run";
import { asLink, unfurl } from "@/app/s/shared-page";
import type { Query } from "@/components/run/resolve-view";

interface Props {
  params: Promise<{ secret: string; id: string }>;
  searchParams: Promise<Query>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  const { secret, id } = await params;
  return unfurl(await asLink(secret, (ctx) => loadRunBriefing(ctx, id)));
}

export default async function SharedRun({ params, searchParams }: Props): Promise<ReactNode> {
  const [{ secret, id }, query] = await Promise.all([params, searchParams]);
  return asLink(secret, (ctx) => renderRun(ctx, id, query));
}
