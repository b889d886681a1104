import type { Metadata } from "next";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { orNotFound, type PageProps } from "@/app/_http/pages";
import { loadIncidentBriefing, renderIncident } from "../render-incident";

export async function generateMetadata({ params }: PageProps<"id">): Promise<Metadata> {
  const { id } = await params;
  const { incident } = await orNotFound(requestContext().then((ctx) => loadIncidentBriefing(ctx, id)));
  return { title: incident?.title };
}

export default async function Incident({ params, searchParams }: PageProps<"id">): Promise<ReactNode> {
  const [{ id }, query] = await Promise.all([params, searchParams]);
  return orNotFound(requestContext().then((ctx) => renderIncident(ctx, id, query)));
}
