"use client";

import Form from "next/form";
import { useEffect, useRef, type ComponentProps, type ReactNode } from "react";
import { useWithinBase } from "./link";

/** A form whose fields become the query of the page at `action`. */
export function QueryForm({ action, ...rest }: ComponentProps<typeof Form> & { action: string }): ReactNode {
  return <Form prefetch={false} scroll={false} {...rest} action={useWithinBase()(action)} />;
}

/** Follows `search` when the address changes. A `key` would do that too, but would drop the focus with every search. */
export function SearchBox({ search, ...rest }: ComponentProps<"input"> & { search: string }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const shown = useRef(search);
  useEffect(() => {
    if (input.current && shown.current !== search) input.current.value = search;
    shown.current = search;
  }, [search]);
  return <input {...rest} ref={input} type="search" defaultValue={search} />;
}
