"use client";

import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { ActionLabel, buttonClass, type ButtonVariant } from "./button-look";
import { useHydrated } from "./hooks";

interface Props extends Omit<ComponentProps<"button">, "className" | "disabled"> {
  variant?: ButtonVariant;
  icon?: LucideIcon;
  busy?: boolean;
  /** In place of `children`, for text that a phone leaves out. */
  label?: string;
}

/** While it is busy it ignores clicks but keeps the focus, which the `disabled` attribute would drop. */
export function Button({ variant, icon: Icon, busy = false, label, onClick, children, ...rest }: Props): ReactNode {
  const hydrated = useHydrated();
  return (
    <button
      type="button"
      {...rest}
      disabled={!hydrated}
      aria-disabled={busy || undefined}
      onClick={busy ? ignore : onClick}
      aria-busy={busy}
      className={buttonClass(variant)}
    >
      {busy ? <LoaderCircle aria-hidden className="motion-safe:animate-spin" /> : Icon && <Icon aria-hidden />}
      {label === undefined ? children : <ActionLabel>{label}</ActionLabel>}
    </button>
  );
}

/** Also keeps a submit button from sending its form. */
function ignore(event: MouseEvent): void {
  event.preventDefault();
}
