"use client";

import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { buttonClass, type ButtonVariant } from "./button-class";
import { useHydrated } from "./use-hydrated";

interface Props extends Omit<ComponentProps<"button">, "className" | "disabled"> {
  variant?: ButtonVariant;
  icon?: LucideIcon;
  busy?: boolean;
}

export function Button({ variant, icon: Icon, busy = false, children, ...rest }: Props): ReactNode {
  const hydrated = useHydrated();
  return (
    <button type="button" {...rest} disabled={busy || !hydrated} aria-busy={busy} className={buttonClass(variant)}>
      {busy ? <LoaderCircle aria-hidden className="motion-safe:animate-spin" /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}
