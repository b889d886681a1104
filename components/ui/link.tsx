"use client";

import NextLink, { useLinkStatus } from "next/link";
import type { ComponentProps, ReactNode } from "react";
import { usePathname } from "next/navigation";
import { basePathOf, within } from "./base-path";

export function useBasePath(): string {
  return basePathOf(usePathname());
}

export function useWithinBase(): (href: string) => string {
  const base = useBasePath();
  return (href) => within(base, href);
}

/** Shows a bar along the top of the window while its page loads. Pages can be large, so none is fetched ahead. */
export function Link({ href, children, ...rest }: ComponentProps<typeof NextLink> & { href: string }): ReactNode {
  return (
    <NextLink prefetch={false} {...rest} href={useWithinBase()(href)}>
      {children}
      <LoadingBar />
    </NextLink>
  );
}

function LoadingBar(): ReactNode {
  const { pending } = useLinkStatus();
  if (!pending) return null;
  return (
    <span
      role="progressbar"
      aria-label="Loading the page"
      className="bg-focus fixed inset-x-0 top-0 z-50 h-0.5 motion-safe:animate-pulse"
    />
  );
}

/** A plain link to a file or to JSON on this site. Pages take `Link`. */
export function Anchor({ href, ...rest }: ComponentProps<"a"> & { href: string }): ReactNode {
  return <a {...rest} href={useWithinBase()(href)} />;
}
