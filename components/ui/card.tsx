import type { ComponentProps, ReactNode } from "react";
import type { LucideIcon } from "lucide-react";
import { ButtonLink } from "./button-look";

export function Card({ className = "", ...rest }: ComponentProps<"section">): ReactNode {
  return <section {...rest} className={`bg-card min-w-0 rounded-xl border p-4 sm:p-5 ${className}`} />;
}

export function CardHeading({ children, aside }: { children: ReactNode; aside?: ReactNode }): ReactNode {
  return (
    <div className="mb-3 flex flex-wrap items-baseline justify-between gap-x-4 gap-y-1">
      <h2 className="text-base font-semibold">{children}</h2>
      {aside && <div className="text-muted text-xs">{aside}</div>}
    </div>
  );
}

interface Props {
  icon: LucideIcon;
  title: string;
  heading?: "h1" | "h2" | "h3";
  action?: ReactNode;
  children: ReactNode;
}

export function EmptyState({ icon: Icon, title, heading: Heading = "h2", action, children }: Props): ReactNode {
  return (
    <div className="mx-auto flex max-w-md flex-col items-center gap-2 py-10 text-center">
      <Icon aria-hidden className="bg-sunken text-muted mb-1 box-content size-5 rounded-full p-3" />
      <Heading className="text-base font-semibold">{title}</Heading>
      <p className="text-muted">{children}</p>
      {action && <div className="mt-3">{action}</div>}
    </div>
  );
}

/** A card that says why there is nothing to show. `next` is a link onward. */
export function EmptyCard({ next, ...state }: Props & { next?: { href: string; label: string } }): ReactNode {
  const link = next && (
    <ButtonLink href={next.href} variant="primary">
      {next.label}
    </ButtonLink>
  );
  return (
    <Card>
      <EmptyState action={link} {...state} />
    </Card>
  );
}
