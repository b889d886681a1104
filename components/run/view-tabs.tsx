import type { ReactNode } from "react";
import { Link } from "@/components/ui/link";
import type { Run } from "@/lib/model/run";
import { formatCount } from "@/lib/wording/count";
import { viewPath, type RunView } from "./views";

/** Links and not a tab widget: the server renders each view, so that the page carries only what it shows. */
export function ViewTabs({ run, selected }: { run: Run; selected: RunView["name"] }): ReactNode {
  const tabs = [
    { name: "diagnosis", label: "Diagnosis", has: true, count: undefined },
    { name: "plan", label: "Recovery plan", has: run.plan !== null, count: undefined },
    { name: "dead-letters", label: "Dead letters", has: run.triage !== null, count: run.triage?.records },
    { name: "ids", label: "Traced ids", has: run.journeys !== null, count: run.journeys?.length },
  ] as const;
  const shown = tabs.filter(({ has }) => has);
  if (shown.length === 1) return null;
  return (
    <nav id="views" aria-label="Views" className="-mt-1 flex scroll-mt-2 gap-x-3.5 border-b max-sm:text-xs sm:gap-x-6">
      {shown.map(({ name, label, count }) => (
        <Link
          key={name}
          href={viewPath(run.id, name)}
          scroll={false}
          aria-current={name === selected ? "page" : undefined}
          className="text-muted hover:text-ink aria-[current]:border-ink aria-[current]:text-ink -mb-px flex items-center gap-1.5 border-b-2 border-transparent py-3 text-center leading-tight font-semibold sm:py-2.5"
        >
          {label}
          {count !== undefined && (
            <span className="bg-neutral-wash text-neutral-ink rounded-full px-1.5 py-px text-xs max-sm:hidden">
              {formatCount(count)}
            </span>
          )}
        </Link>
      ))}
    </nav>
  );
}
