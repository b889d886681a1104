"use client";

import * as Radix from "@radix-ui/react-dialog";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./button";

interface Props {
  title: string;
  description?: ReactNode;
  trigger: ReactNode;
  onOpenChange?: (open: boolean) => void;
  wide?: boolean;
  children: ReactNode;
}

export function Dialog({ title, description, trigger, wide = false, onOpenChange, children }: Props): ReactNode {
  return (
    <Radix.Root onOpenChange={onOpenChange}>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Overlay className="bg-scrim fixed inset-0 z-40 flex items-start justify-center overflow-y-auto p-3 sm:py-[10vh] print:hidden">
          <Radix.Content
            {...(description === undefined && { "aria-describedby": undefined })}
            // A stray click beside a form must not throw away what was typed.
            onInteractOutside={(event) => {
              event.preventDefault();
            }}
            className={`bg-card relative flex w-full min-w-0 flex-col gap-4 rounded-xl border p-4 shadow-2xl outline-none sm:p-5 ${wide ? "max-w-2xl" : "max-w-md"}`}
          >
            <div className="pr-8 wrap-anywhere">
              <Radix.Title className="text-base font-semibold">{title}</Radix.Title>
              {description !== undefined && (
                <Radix.Description className="text-muted mt-1">{description}</Radix.Description>
              )}
            </div>
            {children}
            <Radix.Close
              aria-label="Close"
              className="text-muted hover:bg-sunken hover:text-ink absolute top-3 right-3 grid size-8 place-items-center rounded-lg sm:top-4 sm:right-4"
            >
              <X aria-hidden className="size-4" />
            </Radix.Close>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** `close` names the button that closes the dialog. It is the main one where there is no other. */
export function DialogActions({ close, children }: { close: string; children?: ReactNode }): ReactNode {
  return (
    <div className="flex flex-wrap justify-end gap-2">
      <Radix.Close asChild>
        <Button variant={children ? "plain" : "primary"}>{close}</Button>
      </Radix.Close>
      {children}
    </div>
  );
}
