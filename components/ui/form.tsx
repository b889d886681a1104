"use client";

import NextForm from "next/form";
import { useEffect, useRef, type ComponentProps, type ReactNode, type SyntheticEvent } from "react";
import { useWithinBase } from "./link";

interface Props extends Omit<ComponentProps<"form">, "onSubmit"> {
  onSubmit: () => void;
  /** A refusal moves the focus to the field that it blames. */
  error?: Error | null;
}

/** A form that a script sends. */
export function Form({ onSubmit, error, ...rest }: Props): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  // Focus takes a screen reader to the message, and everyone else to where the fix goes.
  useEffect(() => {
    if (error) form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
  }, [error]);
  function submit(event: SyntheticEvent): void {
    event.preventDefault();
    onSubmit();
  }
  return <form {...rest} ref={form} onSubmit={submit} />;
}

/** A form whose fields become the query of the page at `action`. */
export function QueryForm({ action, ...rest }: ComponentProps<typeof NextForm> & { action: string }): ReactNode {
  return <NextForm prefetch={false} scroll={false} {...rest} action={useWithinBase()(action)} />;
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
