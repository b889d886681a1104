import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { Page } from "@/components/shell/page";
import { EmptyCard } from "@/components/ui/card";

export default function Forbidden(): ReactNode {
  return (
    <Page trail={[{ label: "No access" }]}>
      <EmptyCard
        icon={Lock}
        heading="h1"
        title="Your role cannot see this"
        next={{ href: "/", label: "Go to the front page" }}
      >
        This page is for investigators. Ask one of them for a share link, or ask whoever runs Rowtrace for the role.
      </EmptyCard>
    </Page>
  );
}
