import type { Metadata } from "next";
import type { ReactNode } from "react";
import { loadIncidentBriefing, renderIncident } from "@/app/incidents/render-incident";
import { loadRunBriefing, renderRun } from "@/app/runs/render-run";
import { asLink, unfurl } from "@/app/s/shared-page";
import type { Query } from "@/components/run/resolve-view";

interface Props {
  params: Promise<{ secret: string }>;
  searchParams: Promise<Query>;
}

export async function generateMetadata({ params }: Props): Promise<Metadata> {
  return asLink((await params).secret, async (ctx) => {
    const { kind, id } = ctx.actor.share.subject;
    return unfurl(await (kind === "run" ? loadRunBriefing : loadIncidentBriefing)(ctx, id));
  });
}

export default async function Shared({ params, searchParams }: Props): Promise<ReactNode> {
  return asLink((await params).secret, async (ctx) => {
    const { kind, id } = ctx.actor.share.subject;
    return (kind === "run" ? renderRun : renderIncident)(ctx, id, await searchParams);
  });
}
