import type { Metadata } from "next";
import type { ReactNode } from "react";
import { ScrollText } from "lucide-react";
import { requestContext } from "@/app/_http/context";
import { orNotFound, type PageProps } from "@/app/_http/pages";
import { Page } from "@/components/shell/page";
import { incidentPath, runPath, withQuery } from "@/components/shell/paths";
import { DatedTime, ZoneName } from "@/components/shell/time";
import { buttonClass, ButtonLink } from "@/components/ui/button-look";
import { Card, EmptyCard } from "@/components/ui/card";
import { SelectField } from "@/components/ui/fields";
import { Link } from "@/components/ui/link";
import { AUDIT_ACTIONS, type AuditEntry } from "@/lib/model/audit";
import { listAudit } from "@/lib/service/access";

const OPTIONS = { "": "Every action", ...AUDIT_ACTIONS };

const ACTOR_KINDS: Record<AuditEntry["actor"]["kind"], string> = {
  operator: "on the server",
  account: "local account",
  oidc: "single sign-on",
  token: "API token",
  link: "share link",
  anonymous: "not signed in",
};
const TARGET_PATHS = { run: runPath, incident: incidentPath, token: () => "/tokens" };

const PAGE_SIZE = 50;

export const metadata: Metadata = { title: "Audit log" };

export default async function Audit({ searchParams }: PageProps): Promise<ReactNode> {
  const query = await searchParams;
  const action = Object.keys(AUDIT_ACTIONS).find((known) => known === query.action) ?? null;
  const before = query.before || undefined;
  const found = await orNotFound(
    listAudit(await requestContext(), { action: action ?? undefined, before, limit: PAGE_SIZE + 1 }),
  );
  const entries = found.slice(0, PAGE_SIZE);
  const isNewest = before === undefined;
  const hasOlder = found.length > PAGE_SIZE;
  return (
    <Page>
      <div className="flex flex-wrap items-end justify-between gap-3">
        <div>
          <h1 className="text-2xl font-bold tracking-tight">Audit log</h1>
          <p className="text-muted mt-1">
            Who did what, newest first. Times are in <ZoneName zone="UTC" />.
          </p>
        </div>
        <AuditFilter action={action} />
      </div>
      {entries.length === 0 ? (
        <EmptyCard icon={ScrollText} title="No entries">
          {action
            ? "Nobody has done this. Choose another action, or every action."
            : "Runs, share links, exports, tokens and sign-ins are listed here as they happen."}
        </EmptyCard>
      ) : (
        <Card>
          <ol aria-label="Entries" className="-my-2.5 divide-y">
            {entries.map((entry) => (
              <Entry key={entry.id} entry={entry} />
            ))}
          </ol>
        </Card>
      )}
      {(hasOlder || !isNewest) && (
        <nav aria-label="Pages" className="flex justify-end gap-2">
          {!isNewest && <ButtonLink href={withQuery("/audit", { action })}>Newest</ButtonLink>}
          {hasOlder && (
            <ButtonLink href={withQuery("/audit", { action, before: String(entries.at(-1)?.id) })}>Older</ButtonLink>
          )}
        </nav>
      )}
    </Page>
  );
}

function AuditFilter({ action }: { action: string | null }): ReactNode {
  return (
    <form key={action} action="/audit" className="grid grid-cols-[1fr_auto] items-end gap-2 max-sm:w-full sm:w-80">
      <SelectField label="Action" name="action" options={OPTIONS} defaultValue={action ?? ""} />
      <button className={buttonClass()}>Filter</button>
    </form>
  );
}

function Entry({ entry: { at, actor, action, target, detail } }: { entry: AuditEntry }): ReactNode {
  return (
    <li className="grid items-baseline gap-x-4 gap-y-0.5 py-2.5 wrap-anywhere lg:grid-cols-[10rem_16rem_12rem_1fr]">
      <span className="text-muted tabular-nums max-lg:text-xs">
        <DatedTime at={at} seconds />
      </span>
      <span>
        {actor.name || "Someone"} <span className="text-muted text-xs">· {ACTOR_KINDS[actor.kind]}</span>
      </span>
      <span className={`font-medium ${action === "sign-in.refused" ? "text-bad-ink" : ""}`}>
        {AUDIT_ACTIONS[action]}
      </span>
      <span className="text-muted empty:hidden">
        {detail}
        {target && (
          <>
            {" "}
            <Link href={TARGET_PATHS[target.kind](target.id)} className="link whitespace-nowrap underline">
              {target.kind} {target.id}
            </Link>
          </>
        )}
      </span>
    </li>
  );
}
