import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { runFileFormats } from "@/components/api/client";
import { Card } from "@/components/ui/card";
import { DownloadLinks } from "@/components/ui/download-links";
import { EmptyState } from "@/components/ui/empty-state";
import { Link } from "@/components/ui/link";
import type { JourneyPage } from "@/lib/model/journey-page";
import { formatCount, plural } from "@/lib/wording/count";
import { JourneyFilters } from "./journey-filters";
import { JourneyItem } from "./journey-item";
import { journeysPath } from "./journeys-path";

interface Props {
  runId: string;
  timezone: string;
  page: JourneyPage;
}

export function JourneysView({ runId, timezone, page }: Props): ReactNode {
  const { bucket, search, matching, total, journeys } = page;
  return (
    <Card aria-label="Traced ids" className="flex flex-col gap-3">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <div className="flex flex-wrap items-baseline gap-x-3">
          <h2 className="text-base font-semibold">
            {matching < total && `${formatCount(matching)} of `}
            {plural(total, "traced id")}
          </h2>
          <p className="text-muted">How far each one got, trouble first</p>
        </div>
        {matching > 0 && (
          <DownloadLinks subject="these journeys" files={runFileFormats(runId, "journeys", { bucket, search })} />
        )}
      </div>
      <JourneyFilters runId={runId} page={page} />
      {journeys.length === 0 ? (
        <EmptyState
          icon={SearchX}
          heading="h3"
          title="No id matches"
          action={
            <Link href={journeysPath(runId, { bucket: null, search: "" })} scroll={false} className="link">
              Show all ids
            </Link>
          }
        >
          Only the ids that this run was given are traced. Any part of one finds it, in either case.
        </EmptyState>
      ) : (
        <ul aria-label="Journeys" className="mt-1">
          {journeys.map((journey, index) => (
            <JourneyItem key={index} journey={journey} timezone={timezone} />
          ))}
        </ul>
      )}
      {page.pages > 1 && <Pager runId={runId} page={page} />}
    </Card>
  );
}

function Pager({ runId, page }: Omit<Props, "timezone">): ReactNode {
  const first = (page.page - 1) * page.limit + 1;
  const link = (label: string, number: number): ReactNode =>
    number >= 1 &&
    number <= page.pages &&
    number !== page.page && (
      <Link href={`${journeysPath(runId, page, number)}#views`} className="link">
        {label}
      </Link>
    );
  return (
    <nav aria-label="Pages of ids" className="text-muted flex flex-wrap gap-x-4 gap-y-2 border-t pt-4">
      <span className="mr-auto tabular-nums">
        {formatCount(first)} to {formatCount(first + page.journeys.length - 1)} of {formatCount(page.matching)}
      </span>
      {link("First", 1)}
      {link("Previous", page.page - 1)}
      {link("Next", page.page + 1)}
      {link("Last", page.pages)}
    </nav>
  );
}
