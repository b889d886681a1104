import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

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
