import type { ReactNode } from "react";
import type { LucideIcon } from "lucide-react";
import { Link } from "./link";

const VARIANTS = {
  primary: "border-ink bg-ink text-card px-(--button-pad,0.75rem) hover:opacity-85",
  plain: "border-line-strong bg-card text-ink hover:bg-sunken px-(--button-pad,0.75rem)",
  danger: "border-bad-ink bg-bad-ink text-card px-(--button-pad,0.75rem) hover:opacity-85",
  quiet: "text-muted hover:bg-sunken hover:text-ink aria-expanded:bg-sunken border-transparent px-2",
};

export type ButtonVariant = keyof typeof VARIANTS;

/** Apart from `Button`, so that a link or a plain form's button can look like one. */
export function buttonClass(variant: ButtonVariant = "plain"): string {
  return `inline-flex h-9 shrink-0 items-center justify-center gap-1.5 rounded-lg border font-medium whitespace-nowrap aria-disabled:cursor-default aria-disabled:opacity-60 [&>svg]:size-4 ${VARIANTS[variant]}`;
}

/** A link or a button that is one row of a popover. */
export const MENU_ITEM =
  "hover:bg-sunken flex min-h-9 w-full items-center gap-2.5 rounded-lg px-2.5 py-1.5 text-left font-medium -outline-offset-2 [&>svg]:text-muted [&>svg]:size-4 [&>svg]:shrink-0";

/** The text of a button that a phone shows as its icon alone. Screen readers still get it. */
export function ActionLabel({ children }: { children: ReactNode }): ReactNode {
  return <span className="max-sm:sr-only">{children}</span>;
}

interface ButtonLinkProps {
  href: string;
  variant?: ButtonVariant;
  icon?: LucideIcon;
  title?: string;
  children: ReactNode;
}

export function ButtonLink({ variant, icon: Icon, children, ...link }: ButtonLinkProps): ReactNode {
  return (
    <Link {...link} className={buttonClass(variant)}>
      {Icon && <Icon aria-hidden />}
      {children}
    </Link>
  );
}
