import type { Metadata } from "next";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { orNotFound, type PageProps } from "@/app/_http/pages";
import { AuditPage } from "@/components/account/audit-page";
import { listAudit } from "@/lib/access/verbs/list-audit";
import { AUDIT_ACTIONS } from "@/lib/model/audit";

const PAGE_SIZE = 50;

export const metadata: Metadata = { title: "Audit log" };

export default async function Audit({ searchParams }: PageProps): Promise<ReactNode> {
  const query = await searchParams;
  const action = Object.keys(AUDIT_ACTIONS).find((known) => known === query.action);
  const before = query.before || undefined;
  const entries = await orNotFound(listAudit(await requestContext(), { action, before, limit: PAGE_SIZE + 1 }));
  return (
    <AuditPage
      entries={entries.slice(0, PAGE_SIZE)}
      action={action ?? null}
      isNewest={before === undefined}
      hasOlder={entries.length > PAGE_SIZE}
    />
  );
}
