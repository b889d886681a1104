"use client";

import Form from "next/form";
import type { ComponentProps, ReactNode } from "react";
import { useWithinBase } from "./use-base-path";

/** A form whose fields become the query of the page at `action`. */
export function QueryForm({ action, ...rest }: ComponentProps<typeof Form> & { action: string }): ReactNode {
  return <Form prefetch={false} scroll={false} {...rest} action={useWithinBase()(action)} />;
}
