import Image from "next/image";
import type { ReactNode } from "react";
import { Link } from "@/components/ui/link";

interface Props {
  /** The way from the list of pipelines down to this page. */
  trail?: { label: string; href?: string }[];
  actions?: ReactNode;
  children: ReactNode;
}

const FRAME = "mx-auto w-full max-w-400 px-3 sm:px-6";

export function Page({ trail = [], actions, children }: Props): ReactNode {
  return (
    <>
      <a href="#content" className="bg-card fixed -top-20 left-2 z-50 rounded-lg px-3 py-2 focus:top-2">
        Skip to content
      </a>
      <header className="bg-card border-b">
        <div className={`${FRAME} flex min-h-14 items-center justify-between gap-3 py-2`}>
          <nav aria-label="Breadcrumb" className="min-w-0">
            <ol className="flex items-center gap-2">
              <li className="shrink-0">
                <Link href="/" className="flex items-center gap-2 rounded-sm text-base font-bold tracking-tight">
                  <Image src="/icon.svg" alt="" width={24} height={24} loading="eager" />
                  <span className={actions ? "max-sm:sr-only" : undefined}>Rowtrace</span>
                </Link>
              </li>
              {trail.map(({ label, href }, index) => (
                <li key={index} className="text-muted flex min-w-0 gap-2">
                  <span aria-hidden className="text-line-strong">
                    /
                  </span>
                  {href ? (
                    <Link href={href} className="link truncate">
                      {label}
                    </Link>
                  ) : (
                    <span aria-current="page" className="truncate">
                      {label}
                    </span>
                  )}
                </li>
              ))}
            </ol>
          </nav>
          {actions && <div className="relative flex shrink-0 items-center gap-2">{actions}</div>}
        </div>
      </header>
      <main id="content" className={`${FRAME} flex flex-col gap-4 pt-4 pb-12 sm:pt-5`}>
        {children}
      </main>
    </>
  );
}
