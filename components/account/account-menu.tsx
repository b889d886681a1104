"use client";

import { CircleUser, KeyRound, Link2, LogOut, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { MENU_ITEM } from "@/components/ui/button-look";
import { Link } from "@/components/ui/link";
import { Popover, PopoverClose } from "@/components/ui/popover";
import { mayChange, ROLE_LABELS, type Member } from "@/lib/model/actor";

const LINKS = [
  { href: "/shares", label: "Share links", Icon: Link2 },
  { href: "/tokens", label: "API tokens", Icon: KeyRound },
  { href: "/audit", label: "Audit log", Icon: ScrollText },
];

export function AccountMenu({ member }: { member: Member }): ReactNode {
  const trigger = (
    <Button variant="quiet" icon={CircleUser} aria-label={`Account: ${member.name}`}>
      <span className="max-w-36 truncate max-lg:hidden">{member.name}</span>
    </Button>
  );
  return (
    <Popover label="Account" trigger={trigger}>
      <div className="mb-1.5 border-b px-2.5 pt-1.5 pb-2.5">
        <p className="font-semibold wrap-anywhere">{member.name}</p>
        <p className="text-muted text-xs">
          {ROLE_LABELS[member.role]}
          {member.kind === "operator" && " · this server has no sign-in"}
        </p>
      </div>
      {mayChange(member) &&
        LINKS.map(({ href, label, Icon }) => (
          <PopoverClose key={href} asChild>
            <Link href={href} className={MENU_ITEM}>
              <Icon aria-hidden />
              {label}
            </Link>
          </PopoverClose>
        ))}
      {member.kind !== "operator" && (
        <form method="post" action="/auth/sign-out">
          <button className={MENU_ITEM}>
            <LogOut aria-hidden />
            Sign out
          </button>
        </form>
      )}
    </Popover>
  );
}
