"use client";

import type { ComponentProps, ReactNode } from "react";
import { useWithinBase } from "./use-base-path";

/** A plain link to a file or to JSON on this site. Pages take `Link`. */
export function Anchor({ href, ...rest }: ComponentProps<"a"> & { href: string }): ReactNode {
  return <a {...rest} href={useWithinBase()(href)} />;
}
