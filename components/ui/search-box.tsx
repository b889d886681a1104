"use client";

import { useEffect, useRef, type ComponentProps, type ReactNode } from "react";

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
