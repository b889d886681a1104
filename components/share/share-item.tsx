"use client";

import { useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { send, subjectApiPath } from "@/components/api/client";
import { ConfirmButton } from "@/components/api/confirm";
import { useChange } from "@/components/api/queries";
import { Time } from "@/components/shell/time";
import { Badge } from "@/components/ui/badge";
import { AUDIENCE_LABELS, type Share } from "@/lib/model/share";

const STATUS_LABELS: Record<Share["status"], string> = { active: "Active", expired: "Expired", revoked: "Revoked" };

export function ShareItem({ share, timezone }: { share: Share; timezone: string }): ReactNode {
  const { id, audience, label, status, createdBy, createdAt, expiresAt, revokedAt } = share;
  const queries = useQueryClient();
  const revoke = useChange(async () => {
    await send("DELETE", `/api/v1/shares/${encodeURIComponent(id)}`);
    await queries.invalidateQueries({ queryKey: [`${subjectApiPath(share.subject)}/shares`] });
  });
  const name = `${AUDIENCE_LABELS[audience]} link${label === null ? "" : `: ${label}`}`;
  const endsAt = revokedAt ?? expiresAt;
  return (
    <div className="flex min-w-0 flex-col gap-1.5 wrap-anywhere">
      <div className="flex flex-wrap items-start gap-2">
        <Badge tone={status === "active" ? "info" : "neutral"}>{STATUS_LABELS[status]}</Badge>
        <span className="min-w-0 flex-1 font-medium">{name}</span>
        {status === "active" && (
          <ConfirmButton label="Revoke" about={name} question="It stops working for good." change={revoke} />
        )}
      </div>
      <p className="text-muted text-xs">
        Link <span className="font-mono">{id}</span>, made by {createdBy}, <Time at={createdAt} zone={timezone} />.{" "}
        {endsAt === null ? (
          "Never expires."
        ) : (
          <>
            {status === "active" ? "Expires" : STATUS_LABELS[status]} <Time at={endsAt} zone={timezone} />.
          </>
        )}
      </p>
    </div>
  );
}
