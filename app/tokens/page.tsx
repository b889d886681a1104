import type { Metadata } from "next";
import type { ReactNode } from "react";
import { KeyRound } from "lucide-react";
import { publicOrigin, requestContext } from "@/app/_http/context";
import { orNotFound } from "@/app/_http/pages";
import { NewTokenDialog } from "@/components/account/new-token-dialog";
import { RevokeTokenButton } from "@/components/api/confirm";
import { Page } from "@/components/shell/page";
import { DatedTime, ZoneName } from "@/components/shell/time";
import { Badge } from "@/components/ui/badge";
import { Card, EmptyCard } from "@/components/ui/card";
import type { Tone } from "@/components/ui/tone";
import { listTokens } from "@/lib/access/verbs/grants";
import { ROLE_LABELS } from "@/lib/model/actor";
import type { Token } from "@/lib/model/sign-in";

const STATUS_LOOKS: Record<Token["status"], { label: string; tone: Tone }> = {
  active: { label: "Active", tone: "good" },
  expired: { label: "Expired", tone: "neutral" },
  revoked: { label: "Revoked", tone: "neutral" },
  orphaned: { label: "Stopped: its maker's account changed", tone: "warn" },
};

export const metadata: Metadata = { title: "API tokens" };

export default async function Tokens(): Promise<ReactNode> {
  const tokens = await orNotFound(listTokens(await requestContext()));
  return (
    <Page>
      <div className="flex flex-wrap items-end justify-between gap-3">
        <div>
          <h1 className="text-2xl font-bold tracking-tight">API tokens</h1>
          <p className="text-muted mt-1">
            For scripts. A token stops when its maker is removed or is given a new password. Times are in{" "}
            <ZoneName zone="UTC" />.
          </p>
        </div>
        <NewTokenDialog origin={await publicOrigin()} />
      </div>
      {tokens.length === 0 ? (
        <EmptyCard icon={KeyRound} title="No tokens yet">
          Make one with New token, and have the script send it in the header <code>Authorization: Bearer</code>.
        </EmptyCard>
      ) : (
        <Card>
          <ul aria-label="Tokens" className="-my-3 divide-y">
            {tokens.map((token) => (
              <TokenItem key={token.id} token={token} />
            ))}
          </ul>
        </Card>
      )}
    </Page>
  );
}

function TokenItem({ token }: { token: Token }): ReactNode {
  const { label, tone } = STATUS_LOOKS[token.status];
  const end = token.revokedAt ? "Revoked" : token.status === "expired" ? "Expired" : "Expires";
  return (
    <li className="grid grid-cols-[1fr_auto] items-center gap-x-4 gap-y-2 py-3 lg:grid-cols-[1fr_1.4fr_5rem]">
      <div className="min-w-0">
        <p className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <span className="font-semibold wrap-anywhere">{token.label}</span>
          <Badge tone={tone}>{label}</Badge>
        </p>
        <p className="text-muted mt-0.5 text-xs wrap-anywhere">
          {ROLE_LABELS[token.role]} · made by {token.createdBy} · <span className="font-mono">{token.id}</span>
        </p>
      </div>
      <dl className="grid gap-x-4 gap-y-0.5 max-lg:order-last max-lg:col-span-2 sm:grid-cols-3">
        <Moment name="Made" at={token.createdAt} />
        <Moment name="Last used" at={token.lastUsedAt} />
        <Moment name={end} at={token.revokedAt ?? token.expiresAt} />
      </dl>
      <div className="justify-self-end">
        {(token.status === "active" || token.status === "orphaned") && (
          <RevokeTokenButton id={token.id} label={token.label} />
        )}
      </div>
    </li>
  );
}

function Moment({ name, at }: { name: string; at: string | null }): ReactNode {
  return (
    <div className="items-baseline max-sm:flex">
      <dt className="text-muted text-xs max-sm:w-20">{name}</dt>
      <dd className="tabular-nums">{at ? <DatedTime at={at} /> : "Never"}</dd>
    </div>
  );
}
