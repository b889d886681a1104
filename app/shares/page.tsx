import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Link2 } from "lucide-react";
import { requestContext } from "@/app/_http/context";
import { orNotFound } from "@/app/_http/pages";
import { ShareItem } from "@/components/share/share-item";
import { Page } from "@/components/shell/page";
import { incidentsPath, subjectPath } from "@/components/shell/paths";
import { EmptyCard } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { listNamedShares } from "@/lib/access/verbs/grants";

export const metadata: Metadata = { title: "Share links" };

export default async function Shares(): Promise<ReactNode> {
  const shares = await orNotFound(requestContext().then(listNamedShares));
  return (
    <Page trail={[{ label: "Incidents", href: incidentsPath() }, { label: "Share links" }]}>
      <div className="py-1">
        <h1 className="text-2xl font-bold tracking-tight">Share links</h1>
        <p className="text-muted mt-1">
          Newest first. A link is shown only when it is made: if one was mislaid, revoke it and make another.
        </p>
      </div>
      {shares.length === 0 ? (
        <EmptyCard icon={Link2} title="No links yet" next={{ href: incidentsPath(), label: "See all incidents" }}>
          Choose Share on a run or an incident to make a link that needs no account.
        </EmptyCard>
      ) : (
        <ul aria-label="Links" className="bg-card divide-y rounded-xl border">
          {shares.map(({ subjectName, ...share }) => (
            <li key={share.id} className="grid grid-cols-1 gap-x-8 gap-y-2 p-4 sm:px-5 md:grid-cols-2">
              <p className="wrap-anywhere">
                <span className="text-muted block text-xs">{share.subject.kind === "run" ? "Run" : "Incident"}</span>{" "}
                <Link href={subjectPath(share.subject)} className="link font-semibold">
                  {subjectName}
                </Link>
              </p>
              <ShareItem share={share} timezone="UTC" />
            </li>
          ))}
        </ul>
      )}
    </Page>
  );
}
