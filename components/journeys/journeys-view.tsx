import { Search, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { DownloadLinks } from "@/components/export/download-links";
import { journeysPath, journeysQuery } from "@/components/run/views";
import { runPath } from "@/components/shell/paths";
import { buttonClass } from "@/components/ui/button-look";
import { Card, EmptyState } from "@/components/ui/card";
import { QueryForm, SearchBox } from "@/components/ui/form";
import { Link } from "@/components/ui/link";
import { GROUP_COLOURS, Swatch } from "@/components/verdict/buckets";
import { sumOf } from "@/lib/model/grouping";
import { JOURNEY_GROUPS } from "@/lib/model/journey";
import { formatCount, plural } from "@/lib/wording/count";
import { JOURNEY_GROUP_LABELS } from "@/lib/wording/plan";
import { JourneysTable, type JourneysProps } from "./journeys-table";

export function JourneysView(props: JourneysProps): ReactNode {
  const { runId, page, sort } = props;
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
          <DownloadLinks subject="these journeys" runId={runId} list="journeys" filter={{ bucket, search }} />
        )}
      </div>
      <JourneyFilters {...props} />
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
        <JourneysTable {...props} />
      )}
    </Card>
  );
}

function JourneyFilters({ runId, page, sort }: JourneysProps): ReactNode {
  const { bucket, search, counts } = page;
  const groups = JOURNEY_GROUPS.filter((group) => counts[group] !== undefined || group === bucket);
  const all = sumOf(groups, (group) => counts[group] ?? 0);
  return (
    <div className="flex flex-wrap items-center justify-between gap-x-6 gap-y-3">
      <nav aria-label="Buckets" className="flex flex-wrap gap-1.5">
        {[null, ...groups].map((group) => (
          <Link
            key={group ?? "all"}
            href={journeysPath(runId, { bucket: group, search, sort })}
            scroll={false}
            aria-current={group === bucket ? "true" : undefined}
            className="hover:border-line-strong aria-[current]:border-ink aria-[current]:bg-ink aria-[current]:text-card flex items-center gap-1.5 rounded-md border px-2.5 py-1.5 text-[13px] leading-5 font-medium whitespace-nowrap"
          >
            {group && <Swatch colour={GROUP_COLOURS[group]} />}
            {group ? `${formatCount(counts[group] ?? 0)} ${JOURNEY_GROUP_LABELS[group]}` : `All ${formatCount(all)}`}
          </Link>
        ))}
      </nav>
      {/* A search leaves the bucket behind: whoever looks for an id does not know which one it is in. */}
      <QueryForm role="search" action={runPath(runId)} className="flex gap-2 max-sm:w-full">
        {Object.entries({ view: "ids", ...journeysQuery({ bucket: null, search: "", sort }) }).map(
          ([name, value]) => value && <input key={name} type="hidden" name={name} value={value} />,
        )}
        <SearchBox
          name="search"
          aria-label="Find an id"
          placeholder="Find an id"
          search={search}
          spellCheck={false}
          autoComplete="off"
          className="control h-9 font-mono placeholder:font-sans sm:w-72"
        />
        <button type="submit" className={buttonClass()}>
          <Search aria-hidden />
          <span className="max-sm:sr-only">Find</span>
        </button>
      </QueryForm>
    </div>
  );
}
