"use client";

import * as Popover from "@radix-ui/react-popover";
import { CircleUser, KeyRound, Link2, LogOut, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "@/components/ui/link";
import { useHydrated } from "@/components/ui/use-hydrated";
import { mayChange, type Member } from "@/lib/model/actor";
import { ROLE_LABELS } from "./role-labels";

const LINKS = [
  { href: "/shares", label: "Share links", Icon: Link2 },
  { href: "/tokens", label: "API tokens", Icon: KeyRound },
  { href: "/audit", label: "Audit log", Icon: ScrollText },
];
const ITEM = "hover:bg-sunken flex h-9 w-full items-center gap-2.5 rounded-md px-2.5 -outline-offset-2";

export function AccountMenu({ member }: { member: Member }): ReactNode {
  const hydrated = useHydrated();
  return (
    <Popover.Root>
      <Popover.Trigger
        disabled={!hydrated}
        aria-label={`Account: ${member.name}`}
        className="hover:bg-sunken inline-flex h-9 shrink-0 items-center gap-1.5 rounded-lg px-2 font-medium"
      >
        <CircleUser aria-hidden className="text-muted size-5" />
        <span className="max-w-36 truncate max-lg:hidden">{member.name}</span>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label="Account"
          align="end"
          sideOffset={6}
          collisionPadding={12}
          className="bg-card z-50 w-60 divide-y rounded-xl border shadow-lg"
        >
          <div className="px-4 py-3">
            <p className="font-semibold wrap-anywhere">{member.name}</p>
            <p className="text-muted text-xs">
              {ROLE_LABELS[member.role]}
              {member.kind === "operator" && " · this server has no sign-in"}
            </p>
          </div>
          {(member.kind === "account" || member.kind === "oidc" || mayChange(member)) && (
            <div className="p-1.5">
              {mayChange(member) &&
                LINKS.map(({ href, label, Icon }) => (
                  <Link key={href} href={href} className={ITEM}>
                    <Icon aria-hidden className="text-muted size-4" />
                    {label}
                  </Link>
                ))}
              {member.kind !== "operator" && (
                <form method="post" action="/auth/sign-out">
                  <button className={ITEM}>
                    <LogOut aria-hidden className="text-muted size-4" />
                    Sign out
                  </button>
                </form>
              )}
            </div>
          )}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
