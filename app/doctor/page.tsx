import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Stethoscope } from "lucide-react";
import { requestContext } from "@/app/_http/context";
import { orNotFound, type PageProps } from "@/app/_http/pages";
import { DoctorPanel } from "@/components/doctor/doctor-panel";
import { Page } from "@/components/shell/page";
import { doctorPath, pipelinePath } from "@/components/shell/paths";
import { EmptyCard } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { listCheckable } from "@/lib/setup/verbs/doctor";
import { plural } from "@/lib/wording/count";

export const metadata: Metadata = { title: "Doctor" };

export default async function Doctor({ searchParams }: PageProps): Promise<ReactNode> {
  const chosen = [(await searchParams).pipeline].flat()[0] || null;
  const pipelines = await orNotFound(requestContext().then((ctx) => listCheckable(ctx, chosen)));
  const above = chosen === null ? { label: "Pipelines", href: "/" } : { label: chosen, href: pipelinePath(chosen) };
  return (
    <Page trail={[above, { label: "Doctor" }]} narrow>
      <div className="flex flex-wrap items-baseline justify-between gap-x-4 gap-y-1 py-1">
        <h1 className="text-2xl font-bold tracking-tight">Doctor</h1>
        {chosen !== null && pipelines.length > 1 && (
          <Link href={doctorPath()} className="link text-muted">
            All {plural(pipelines.length, "pipeline")}
          </Link>
        )}
      </div>
      {pipelines.length > 0 ? (
        <DoctorPanel
          key={chosen}
          pipeline={chosen}
          subject={chosen ?? (pipelines.length > 1 ? `All ${pipelines.length} pipelines` : (pipelines[0] ?? ""))}
        />
      ) : (
        <EmptyCard icon={Stethoscope} title="Nothing to check">
          The config has no pipeline. Run <code>rowtrace init</code> to write one.
        </EmptyCard>
      )}
    </Page>
  );
}
