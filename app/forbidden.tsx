import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { Page } from "@/components/shell/page";
import { buttonClass } from "@/components/ui/button-look";
import { Card, EmptyState } from "@/components/ui/card";
import { Link } from "@/components/ui/link";

export default function Forbidden(): ReactNode {
  return (
    <Page trail={[{ label: "No access" }]}>
      <Card>
        <EmptyState
          icon={Lock}
          heading="h1"
          title="Your role cannot see this"
          action={
            <Link href="/" className={buttonClass("primary")}>
              Go to the front page
            </Link>
          }
        >
          This page is for investigators. Ask one of them for a share link, or ask whoever runs Rowtrace for the role.
        </EmptyState>
      </Card>
    </Page>
  );
}
