import type { Metadata } from "next";
import type { ReactNode } from "react";
import { NothingHere } from "@/components/shell/nothing-here";
import { Page } from "@/components/shell/page";
import { Card } from "@/components/ui/card";

export const metadata: Metadata = { title: "Not found" };

export default function NotFound(): ReactNode {
  return (
    <Page narrow>
      <Card>
        <NothingHere />
      </Card>
    </Page>
  );
}
