import type { Metadata } from "next";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { orNotFound, type PageProps } from "@/app/_http/pages";
import { inputIn } from "@/components/health/filter";
import { MapView } from "@/components/map/map-view";
import { Page } from "@/components/shell/page";
import { firstOf } from "@/components/shell/paths";
import { PATIENCE_MS, readMap } from "@/lib/watch/verbs/status";

export const metadata: Metadata = { title: "Map" };

export default async function MapPage({ searchParams }: PageProps): Promise<ReactNode> {
  const query = await searchParams;
  const filter = inputIn((name) => firstOf(query, name));
  return (
    <Page>
      <MapView first={await orNotFound(readMap(await requestContext(), filter, PATIENCE_MS.page))} />
    </Page>
  );
}
