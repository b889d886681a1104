"use client";

import * as Radix from "@radix-ui/react-popover";
import type { ReactNode } from "react";

interface Props {
  /** What a screen reader calls the panel. */
  label: string;
  trigger: ReactNode;
  children: ReactNode;
}

export const PopoverClose = Radix.Close;

export function Popover({ label, trigger, children }: Props): ReactNode {
  return (
    <Radix.Root>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          aria-label={label}
          align="end"
          sideOffset={6}
          collisionPadding={12}
          // Radix passes over links, which would leave a panel that has only links out of the keyboard's reach.
          onOpenAutoFocus={(event) => {
            const first = (event.target as HTMLElement).querySelector("a[href], button:enabled, input:enabled");
            if (!(first instanceof HTMLAnchorElement)) return;
            event.preventDefault();
            first.focus();
          }}
          className="bg-card border-line-strong z-40 max-h-(--radix-popover-content-available-height) w-80 max-w-[calc(100vw-1.5rem)] overflow-y-auto rounded-xl border p-1.5 shadow-xl outline-none print:hidden"
        >
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
