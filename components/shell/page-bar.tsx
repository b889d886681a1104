"use client";

import type { ReactNode } from "react";
import { Link, useBasePath } from "@/components/ui/link";

export interface Crumb {
  label: string;
  href?: string;
}

/** The pages that there are under a share link. */
const SHARED = /^\/($|[?#]|runs\/|s\/)/;

/** Where the page is, and what can be done with it. */
export function PageBar({ trail, actions }: { trail: Crumb[]; actions: ReactNode }): ReactNode {
  const shared = useBasePath() !== "";
  // A lone name would only repeat the page's heading.
  if (!actions && trail.length < 2) return null;
  return (
    <div className="-my-1 flex min-h-9 flex-wrap items-center justify-between gap-x-3 gap-y-1 print:hidden">
      {trail.length > 0 && (
        <nav aria-label="Breadcrumb" className="min-w-0 flex-1 basis-24">
          <ol className="text-muted flex items-center gap-2">
            {trail.map(({ label, href }, index) => (
              <li key={index} className={`group flex min-w-6 gap-2 ${actions ? "max-sm:not-first:last:sr-only" : ""}`}>
                <span aria-hidden className="text-line-strong group-first:hidden">
                  /
                </span>
                {href && (!shared || SHARED.test(href)) ? (
                  <Link href={href} className="link truncate">
                    {label}
                  </Link>
                ) : (
                  <span aria-current={index === trail.length - 1 ? "page" : undefined} className="truncate">
                    {label}
                  </span>
                )}
              </li>
            ))}
          </ol>
        </nav>
      )}
      {actions && (
        <div className="relative ml-auto flex shrink-0 items-center gap-1.5 max-sm:[--button-pad:0.625rem] sm:gap-2">
          {actions}
        </div>
      )}
    </div>
  );
}
