import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import { runPath } from "@/components/shell/paths";
import { Time } from "@/components/shell/time";
import { DataTable } from "@/components/table/data-table";
import { Card, CardHeading } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { TONE_WASH, type Tone } from "@/components/ui/tone";
import { OutcomeBadge } from "@/components/verdict/badges";
import { BUCKET_LABELS } from "@/lib/model/accounting";
import type { Change, ChangedRange, Comparison, ConfigChanges } from "@/lib/model/incident";
import { formatCount, plural } from "@/lib/wording/count";

const MOST_RANGES_OF_A_KIND = 200;

const COUNTS = [
  { name: "recovered", label: "Recovered", tone: "good" },
  { name: "stillMissing", label: "Still missing", tone: "bad" },
  { name: "undecided", label: "Undecided", tone: "warn" },
  { name: "newlyMissing", label: "Newly missing", tone: "bad" },
  { name: "newDuplicates", label: "New duplicates", tone: "warn" },
] as const satisfies { name: keyof Comparison; label: string; tone: Tone }[];

interface Props {
  comparison: Comparison;
  timezone: string;
  /** The sides whose runs the reader can open, and is not looking at. */
  linked: readonly ("before" | "after")[];
}

export function ComparisonCard({ comparison, timezone, linked }: Props): ReactNode {
  const side = (name: "before" | "after", label: string): ReactNode => (
    <Side label={label} run={comparison[name]} timezone={timezone} linked={linked.includes(name)} />
  );
  return (
    <Card aria-label="Before and after" className="@container">
      <CardHeading>Before and after</CardHeading>
      <p className="text-[15px] font-semibold">{comparison.summary}</p>
      <div className="text-muted mt-2 flex gap-x-3 gap-y-1.5 text-xs @max-2xl:flex-col @2xl:items-center">
        {side("before", "Before")}
        <ArrowRight aria-hidden className="size-3.5 shrink-0 @max-2xl:hidden" />
        {side("after", "After")}
      </div>
      <dl className="mt-4 flex flex-wrap gap-2">
        {COUNTS.map(({ name, label, tone }) => (
          <div
            key={name}
            className={`grow basis-24 rounded-lg px-3 py-2 ${comparison[name] > 0 ? TONE_WASH[tone] : "bg-sunken text-muted"}`}
          >
            <dt className="text-xs font-medium whitespace-nowrap">{label}</dt>
            <dd className="text-xl font-bold tracking-tight tabular-nums">{formatCount(comparison[name])}</dd>
          </div>
        ))}
      </dl>
      {comparison.undecided > 0 && (
        <p className="text-muted mt-2 text-xs">
          Undecided records were missing before, and the later run could not see them or could not tell. They do not
          count as recovered.
        </p>
      )}
      <div className="mt-4 grid grid-cols-1 gap-x-6 gap-y-4 @5xl:grid-cols-[3fr_2fr]">
        {comparison.ranges.length > 0 && <ChangedRanges ranges={comparison.ranges} />}
        <ConfigChangeList config={comparison.config} />
      </div>
    </Card>
  );
}

function Side(props: { label: string; run: Comparison["before"]; timezone: string; linked: boolean }): ReactNode {
  const { label, run, timezone, linked } = props;
  const name = (
    <>
      {label}, <Time at={run.finishedAt} zone={timezone} seconds />
    </>
  );
  return (
    <p className="flex flex-wrap items-center gap-x-2 gap-y-1">
      {linked ? (
        <Link href={runPath(run.id)} className="link">
          {name}
        </Link>
      ) : (
        <span>{name}</span>
      )}
      <OutcomeBadge outcome={run.outcome} />
    </p>
  );
}

const RANGE_COLUMNS = ["change", "partition", "first offset", "last offset", "before", "after"];

/** In the order of the table: what needs work comes first. */
const CHANGE_LABELS: Record<Change, string> = {
  stillMissing: "still missing",
  undecided: "undecided",
  recovered: "recovered",
};

function ChangedRanges({ ranges }: { ranges: ChangedRange[] }): ReactNode {
  const rows = Object.entries(CHANGE_LABELS).flatMap(([wanted, label]) =>
    ranges
      .filter(({ change }) => change === wanted)
      .slice(0, MOST_RANGES_OF_A_KIND)
      .map(({ topic, partition, firstOffset, lastOffset, before, after }) => [
        label,
        topic === undefined ? String(partition) : `${topic}-${partition}`,
        firstOffset,
        lastOffset,
        BUCKET_LABELS[before],
        after === null ? "not seen" : BUCKET_LABELS[after],
      ]),
  );
  return (
    <div className="min-w-0">
      <h3 className="mb-2 font-semibold">Ranges that were missing</h3>
      <DataTable label="Ranges that were missing" columns={RANGE_COLUMNS} rows={rows} />
      {rows.length < ranges.length && (
        <p className="text-muted mt-2 text-xs">
          These are {formatCount(rows.length)} of {formatCount(ranges.length)}. Each run&apos;s recovery plan lists all
          that it found missing.
        </p>
      )}
    </div>
  );
}

function ConfigChangeList({ config }: { config: ConfigChanges | null }): ReactNode {
  return (
    <div className="min-w-0">
      <h3 className="mb-2 font-semibold">Changes in the connector&apos;s config</h3>
      {config === null ? (
        <p className="text-muted">Not compared: one of the runs did not read a connector&apos;s config.</p>
      ) : (
        <Changes {...config} />
      )}
    </div>
  );
}

function Changes({ changes, hiddenKeys }: ConfigChanges): ReactNode {
  return (
    <>
      {changes.length === 0 ? (
        <p className="text-muted">{hiddenKeys > 0 ? "None among the values that can be compared." : "None."}</p>
      ) : (
        <ul aria-label="Config changes" className="divide-y rounded-lg border text-xs">
          {changes.map(({ key, before, after }) => (
            <li
              key={key}
              className="flex flex-wrap items-center justify-between gap-x-4 gap-y-1 px-3 py-2 wrap-anywhere"
            >
              <code className="font-semibold">{key}</code>{" "}
              <span className="flex flex-wrap items-center gap-1.5">
                <span className="sr-only">was</span> <Value text={before} className="bg-sunken text-muted" />{" "}
                <ArrowRight aria-hidden className="text-muted size-3.5 shrink-0" />
                <span className="sr-only">and is now</span>{" "}
                <Value text={after} className="bg-info-wash text-info-ink" />
              </span>
            </li>
          ))}
        </ul>
      )}
      {hiddenKeys > 0 && (
        <p className="text-muted mt-2 text-xs">
          {plural(hiddenKeys, "hidden value")} cannot be compared: what may be a secret is never stored.
        </p>
      )}
    </>
  );
}

function Value({ text, className }: { text: string | null; className: string }): ReactNode {
  if (!text) return <i className="text-muted">{text === null ? "not set" : "empty"}</i>;
  return <code className={`rounded-sm px-1.5 py-0.5 whitespace-pre-wrap ${className}`}>{text}</code>;
}
