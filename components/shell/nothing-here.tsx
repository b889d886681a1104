"use client";

import { SearchX, Unlink } from "lucide-react";
import type { ReactNode } from "react";
import { buttonClass } from "@/components/ui/button-look";
import { EmptyState } from "@/components/ui/card";
import { Link, useBasePath } from "@/components/ui/link";
import { useReader } from "./reader";

/** Under a share link it must not tell a link that has ended from one that never was. */
export function NothingHere(): ReactNode {
  const shared = useBasePath() !== "";
  const { kind } = useReader();
  const home = (label: string): ReactNode => (
    <Link href="/" className={buttonClass("primary")}>
      {label}
    </Link>
  );
  if (!shared) {
    return (
      <EmptyState icon={SearchX} heading="h1" title="Nothing at this address" action={home("See all pipelines")}>
        Check that the link is complete. A run or an incident opens only on a server that uses the data folder in which
        it was stored.
      </EmptyState>
    );
  }
  return (
    <EmptyState
      icon={Unlink}
      heading="h1"
      title="This link shows nothing"
      action={kind === "link" && home("Back to what was shared")}
    >
      It has expired, was revoked, or is incomplete. Ask whoever sent it for a new one.
    </EmptyState>
  );
}
