import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { runFileFormats } from "@/components/api/client";
import { journeysPath } from "@/components/run/views";
import { Card, EmptyState } from "@/components/ui/card";
import { DownloadLinks } from "@/components/ui/download-links";
import { Link } from "@/components/ui/link";
import type { JourneyPage, JourneySort } from "@/lib/model/journey";
import { formatCount, plural } from "@/lib/wording/count";
import { JourneyFilters } from "./journey-filters";
import { JourneysTable } from "./journeys-table";

interface Props {
  runId: string;
  timezone: string;
  unit?: "row";
  page: JourneyPage;
  sort: JourneySort | null;
}

export function JourneysView({ runId, timezone, unit, page, sort }: Props): ReactNode {
  const { bucket, search, matching, total, journeys } = page;
  return (
    <Card aria-label="Traced ids" className="flex flex-col gap-3">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <div className="flex flex-wrap items-baseline gap-x-3">
          <h2 className="text-base font-semibold">
            {matching < total && `${formatCount(matching)} of `}
            {plural(total, "traced id")}
          </h2>
          <p className="text-muted">How far each one got{!sort && ", trouble first"}</p>
        </div>
        {matching > 0 && (
          <DownloadLinks subject="these journeys" files={runFileFormats(runId, "journeys", { bucket, search })} />
        )}
      </div>
      <JourneyFilters runId={runId} page={page} sort={sort} />
      {journeys.length === 0 ? (
        <EmptyState
          icon={SearchX}
          heading="h3"
          title="No id matches"
          action={
            <Link href={journeysPath(runId, { bucket: null, search: "", sort })} scroll={false} className="link">
              Show all ids
            </Link>
          }
        >
          Only the ids that this run was given are traced. Any part of one finds it, in either case.
        </EmptyState>
      ) : (
        <JourneysTable runId={runId} timezone={timezone} unit={unit} page={page} sort={sort} />
      )}
    </Card>
  );
}
