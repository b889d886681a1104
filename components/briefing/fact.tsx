import type { ReactNode } from "react";

export function Fact({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <div className="min-w-0 break-inside-avoid sm:grid sm:grid-cols-[12rem_minmax(0,1fr)] sm:gap-x-4">
      <dt className="font-semibold">{name}</dt>
      <dd className="wrap-anywhere">{children}</dd>
    </div>
  );
}

/** Shows the first few, so that a long list does not push the rest of the briefing off the screen or the page. */
export function FirstFew({ items, most, more }: { items: ReactNode[]; most: number; more: string }): ReactNode {
  const list = (some: ReactNode[]): ReactNode => (
    <ul className="space-y-2">
      {some.map((item, index) => (
        <li key={index}>{item}</li>
      ))}
    </ul>
  );
  return (
    <>
      {list(items.slice(0, most))}
      {items.length > most && (
        <details>
          <summary className="text-muted w-fit rounded-xs py-0.5">
            {items.length - most} {more}
          </summary>
          {list(items.slice(most))}
        </details>
      )}
    </>
  );
}
