import type { Metadata } from "next";
import type { ReactNode } from "react";
import { NothingHere } from "@/components/shell/nothing-here";
import { Page } from "@/components/shell/page";

export const metadata: Metadata = { title: "Not found" };

export default function NotFound(): ReactNode {
  return (
    <Page narrow>
      <NothingHere />
    </Page>
  );
}
