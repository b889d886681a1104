import { SearchX } from "lucide-react";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Page } from "@/components/shell/page";
import { buttonClass } from "@/components/ui/button-class";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Link } from "@/components/ui/link";

export const metadata: Metadata = { title: "Not found" };

export default function NotFound(): ReactNode {
  return (
    <Page trail={[{ label: "Not found" }]}>
      <Card>
        <EmptyState
          icon={SearchX}
          heading="h1"
          title="Nothing at this address"
          action={
            <Link href="/" className={buttonClass("primary")}>
              See all pipelines
            </Link>
          }
        >
          Check that the link is complete. A run opens only on a server that uses the data folder in which it was
          stored.
        </EmptyState>
      </Card>
    </Page>
  );
}
