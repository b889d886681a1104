import type { ComponentProps, ReactNode } from "react";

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
