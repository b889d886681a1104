import type { Metadata } from "next";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { orNotFound, type PageProps } from "@/app/_http/pages";
import { renderRun, runTitle } from "../render-run";

export async function generateMetadata({ params }: PageProps<"id">): Promise<Metadata> {
  const { id } = await params;
  return { title: await orNotFound(requestContext().then((ctx) => runTitle(ctx, id))) };
}

export default async function Run({ params, searchParams }: PageProps<"id">): Promise<ReactNode> {
  const [{ id }, query] = await Promise.all([params, searchParams]);
  return orNotFound(requestContext().then((ctx) => renderRun(ctx, id, query)));
}
