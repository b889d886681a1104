import type { Metadata } from "next";
import { headers } from "next/headers";
import type { ReactNode } from "react";
import { Search } from "lucide-react";
import { requestContext } from "@/app/_http/context";
import { orNotFound, type PageProps } from "@/app/_http/pages";
import { IdSearch } from "@/components/find/id-search";
import { Page } from "@/components/shell/page";
import { firstOf } from "@/components/shell/paths";
import { EmptyCard } from "@/components/ui/card";
import { idsTyped } from "@/lib/model/id-search";
import { requireInvestigator } from "@/lib/service/access";

export const metadata: Metadata = { title: "Find an id" };

export default async function Find({ searchParams }: PageProps): Promise<ReactNode> {
  await orNotFound(requestContext().then(requireInvestigator));
  const ids = idsTyped(firstOf(await searchParams, "id"));
  // A search queries the sources, which a page on another site must not set off.
  const startsItself = (await headers()).get("sec-fetch-site") !== "cross-site";
  return (
    <Page narrow>
      {ids.length > 0 ? (
        // Each visit is a new search, also for the same ids.
        <IdSearch key={crypto.randomUUID()} ids={ids} startsItself={startsItself} />
      ) : (
        <EmptyCard icon={Search} title="Where is this id?" heading="h1">
          Type it in the box above, or several with spaces between. Rowtrace looks in every pipeline.
        </EmptyCard>
      )}
    </Page>
  );
}
