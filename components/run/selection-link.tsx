import { usePathname, useSearchParams } from "next/navigation";
import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { changedQuery, select, type SelectionChange } from "./navigation";

interface Props extends Omit<ComponentProps<"a">, "href" | "onClick"> {
  change: SelectionChange;
  reveal?: string;
}

/** A real link, so that it can be copied or opened in a new tab, and works before the scripts have loaded. */
export function SelectionLink({ change, reveal, ...rest }: Props): ReactNode {
  const href = usePathname() + changedQuery(useSearchParams().toString(), change);
  function follow(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    select(change, reveal);
  }
  return <a {...rest} href={href} onClick={follow} />;
}
