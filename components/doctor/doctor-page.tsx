import { Stethoscope } from "lucide-react";
import type { ReactNode } from "react";
import { Page } from "@/components/shell/page";
import { doctorPath, pipelinePath } from "@/components/shell/paths";
import { Card, EmptyState } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { plural } from "@/lib/wording/count";
import { DoctorPanel } from "./doctor-panel";

interface Props {
  pipelines: string[];
  /** Null for all of them. */
  chosen: string | null;
}

export function DoctorPage({ pipelines, chosen }: Props): ReactNode {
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
        <Card>
          <EmptyState icon={Stethoscope} title="Nothing to check">
            The config has no pipeline. Run <code>rowtrace init</code> to write one, and start the server again.
          </EmptyState>
        </Card>
      )}
    </Page>
  );
}
