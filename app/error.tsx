"use client";

import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Page } from "@/components/shell/page";
import { IfMayChange } from "@/components/shell/reader";
import { Button } from "@/components/ui/button";
import { EmptyCard } from "@/components/ui/card";

export default function ErrorPage({ error }: { error: Error & { digest?: string } }): ReactNode {
  const reload = (): void => {
    window.location.reload();
  };
  return (
    <Page narrow>
      <EmptyCard
        icon={TriangleAlert}
        heading="h1"
        title="This page could not be shown"
        action={
          <Button variant="primary" onClick={reload}>
            Try again
          </Button>
        }
      >
        <IfMayChange otherwise="Try again in a minute. If it goes on, tell whoever runs Rowtrace.">
          Check that <code>rowtrace serve</code> is still running.
          {error.digest && ` Its output gives the cause, under the digest ${error.digest}.`}
        </IfMayChange>
      </EmptyCard>
    </Page>
  );
}
