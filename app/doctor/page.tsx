import type { Metadata } from "next";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { orNotFound, type PageProps } from "@/app/_http/pages";
import { DoctorPage } from "@/components/doctor/doctor-page";
import { listCheckable } from "@/lib/setup/verbs/doctor";

export const metadata: Metadata = { title: "Doctor" };

export default async function Doctor({ searchParams }: PageProps): Promise<ReactNode> {
  const chosen = [(await searchParams).pipeline].flat()[0] || null;
  const pipelines = await orNotFound(requestContext().then((ctx) => listCheckable(ctx, chosen)));
  return <DoctorPage pipelines={pipelines} chosen={chosen} />;
}
