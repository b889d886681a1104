import type { Metadata } from "next";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { orNotFound } from "@/app/_http/pages";
import { NumberForm } from "@/components/reconcile/number-form";
import { Page } from "@/components/shell/page";
import { Card } from "@/components/ui/card";
import { listTables } from "@/lib/questions/verbs/tables";

export const metadata: Metadata = { title: "Check a number" };

export default async function Reconcile(): Promise<ReactNode> {
  const tables = await orNotFound(requestContext().then(listTables));
  return (
    <Page narrow>
      <div>
        <h1 className="text-2xl font-bold tracking-tight">Check a number</h1>
        <p className="text-muted mt-1">
          Rowtrace works a report&apos;s figure out at the topic and at each table, and shows what makes the difference.
        </p>
      </div>
      <Card>
        <NumberForm first={tables} />
      </Card>
    </Page>
  );
}
