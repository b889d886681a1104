"use client";

import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { signInPath } from "@/components/shell/paths";
import { Notice } from "@/components/ui/tone";
import { ApiError } from "./client";

/** A failed call, with the way out where that is signing in. `children` say what was being tried. */
export function ErrorNotice({ error, children }: { error: Error | null; children?: ReactNode }): ReactNode {
  const pathname = usePathname();
  if (!error) return null;
  return (
    <Notice tone="bad" alert>
      {children && <strong className="font-semibold">{children} </strong>}
      {error.message}
      {error instanceof ApiError && error.status === 401 && (
        <>
          {" "}
          {/* In a new tab, so that whatever was typed in this one is still here afterwards. */}
          <a href={signInPath(pathname)} target="_blank" className="rounded-xs font-semibold underline">
            Sign in again in a new tab
          </a>
          , then come back to this one.
        </>
      )}
    </Notice>
  );
}
