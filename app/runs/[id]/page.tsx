import type { Metadata } from "next";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { orNotFound } from "@/app/_http/or-not-found";
import type { IdRoute } from "@/app/_http/respond";
import type { Query } from "@/components/run/resolve-view";
import { renderRun, runTitle } from "../render-run";

export async function generateMetadata({ params }: IdRoute): Promise<Metadata> {
  const { id } = await params;
  return { title: await orNotFound(requestContext().then((ctx) => runTitle(ctx, id))) };
}

export default async function Run({
  params,
  searchParams,
}: IdRoute & { searchParams: Promise<Query> }): Promise<ReactNode> {
  const [{ id }, query] = await Promise.all([params, searchParams]);
  return orNotFound(requestContext().then((ctx) => renderRun(ctx, id, query)));
}
