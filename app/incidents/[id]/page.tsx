import type { Metadata } from "next";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { orNotFound } from "@/app/_http/or-not-found";
import type { IdRoute } from "@/app/_http/respond";
import type { Query } from "@/components/run/resolve-view";
import { loadIncidentBriefing, renderIncident } from "../render-incident";

export async function generateMetadata({ params }: IdRoute): Promise<Metadata> {
  const { id } = await params;
  const { incident } = await orNotFound(requestContext().then((ctx) => loadIncidentBriefing(ctx, id)));
  return { title: incident?.title };
}

export default async function Incident({
  params,
  searchParams,
}: IdRoute & { searchParams: Promise<Query> }): Promise<ReactNode> {
  const [{ id }, query] = await Promise.all([params, searchParams]);
  return orNotFound(requestContext().then((ctx) => renderIncident(ctx, id, query)));
}
