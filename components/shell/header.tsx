"use client";

import Image from "next/image";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { AccountMenu } from "@/components/account/account-menu";
import { Badge } from "@/components/ui/badge";
import { Link, useBasePath } from "@/components/ui/link";
import { DisplayMenu } from "./display-menu";
import { useReader } from "./reader";

const SECTIONS = [
  { label: "Pipelines", href: "/", holds: /^\/($|pipelines\/|runs\/)/ },
  { label: "Incidents", href: "/incidents", holds: /^\/incidents($|\/)/ },
];

const BRAND = "flex shrink-0 items-center gap-2 rounded-sm text-base font-bold tracking-tight";

/** Whoever is not a member gets no way into the rest, and a header as wide as the page. */
export function Header({ frame, guestFrame }: { frame: string; guestFrame: string }): ReactNode {
  const reader = useReader();
  const member = useBasePath() === "" ? reader.member : null;
  const logo = <Image src="/icon.svg" alt="" width={24} height={24} loading="eager" />;
  return (
    <header className="bg-card border-b print:hidden">
      <div className={`${member ? frame : guestFrame} flex h-13 items-center gap-3 sm:gap-6`}>
        {member ? (
          <>
            <Link href="/" className={BRAND}>
              {logo}
              <span className="max-sm:sr-only">Rowtrace</span>
            </Link>
            <Sections />
          </>
        ) : (
          <span className={BRAND}>{logo}Rowtrace</span>
        )}
        <div className="-mr-1.5 ml-auto flex min-w-0 items-center sm:gap-1">
          {reader.kind !== "anonymous" && !reader.mayChange && (
            <span className="mr-1 flex">
              <Badge>Read-only</Badge>
            </span>
          )}
          <DisplayMenu />
          {member && <AccountMenu member={member} />}
        </div>
      </div>
    </header>
  );
}

function Sections(): ReactNode {
  const pathname = usePathname();
  return (
    <nav aria-label="Sections" className="flex h-full gap-3 max-sm:text-[13px] sm:gap-5">
      {SECTIONS.map(({ label, href, holds }) => (
        <Link
          key={href}
          href={href}
          aria-current={pathname === href ? "page" : holds.test(pathname) ? "true" : undefined}
          className="text-muted hover:text-ink aria-[current]:border-b-ink aria-[current]:text-ink -mb-px flex items-center border-y-2 border-transparent font-semibold -outline-offset-2"
        >
          {label}
        </Link>
      ))}
    </nav>
  );
}
