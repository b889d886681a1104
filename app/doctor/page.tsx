import type { Metadata } from "next";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { orNotFound } from "@/app/_http/or-not-found";
import { DoctorPage } from "@/components/doctor/doctor-page";
import { listCheckable } from "@/lib/setup/verbs/doctor";

export const metadata: Metadata = { title: "Doctor" };

interface Props {
  searchParams: Promise<{ pipeline?: string | string[] }>;
}

export default async function Doctor({ searchParams }: Props): Promise<ReactNode> {
  const chosen = [(await searchParams).pipeline].flat()[0] || null;
  const pipelines = await orNotFound(requestContext().then((ctx) => listCheckable(ctx, chosen)));
  return <DoctorPage pipelines={pipelines} chosen={chosen} />;
}
