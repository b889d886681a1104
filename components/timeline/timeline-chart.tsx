import type { ReactNode } from "react";
import { Bar, BarChart, CartesianGrid, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import { AREA_COLOURS, BUCKET_ORDER, Swatch } from "@/components/verdict/buckets";
import { BUCKET_LABELS, type Bucket } from "@/lib/model/accounting";
import type { TimeBin } from "@/lib/model/offset-map";
import { formatCount } from "@/lib/wording/count";
import { formatWindow } from "@/lib/wording/time";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
/** So that one lost record shows on top of a million present ones. */
const LEAST_BAR_PX = 3;
const AXIS = { tickLine: false, tick: { fill: "var(--color-muted)", fontSize: 11 } };
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

const countIn = (bin: TimeBin | undefined, bucket: Bucket): number => bin?.counts[bucket] ?? 0;

export function TimelineChart({ bins, timezone }: { bins: TimeBin[]; timezone: string }): ReactNode {
  const buckets = BUCKET_ORDER.filter((bucket) => bins.some((bin) => countIn(bin, bucket) > 0));
  const clock = axisClock(bins, timezone);
  return (
    <ResponsiveContainer initialDimension={{ width: 320, height: 160 }}>
      <BarChart
        data={bins}
        aria-label="Records over time, by bucket. The arrow keys step through the bars."
        barCategoryGap="10%"
        margin={{ top: 6, right: 0, bottom: 0, left: 0 }}
      >
        <CartesianGrid vertical={false} stroke="var(--color-line)" />
        <XAxis
          {...AXIS}
          dataKey="from"
          height={22}
          minTickGap={40}
          interval="equidistantPreserveStart"
          stroke="var(--color-line-strong)"
          tickFormatter={(from: string) => clock.format(new Date(from))}
        />
        <YAxis
          {...AXIS}
          width={36}
          axisLine={false}
          allowDecimals={false}
          tickCount={3}
          tickFormatter={(count: number) => COMPACT.format(count)}
        />
        <Tooltip
          isAnimationActive={false}
          cursor={{ fill: "var(--color-neutral-wash)" }}
          content={({ label }) => <BinTooltip bin={bins.find((bin) => bin.from === label)} timezone={timezone} />}
        />
        {buckets.map((bucket) => (
          <Bar
            key={bucket}
            name={BUCKET_LABELS[bucket]}
            dataKey={(bin: TimeBin) => countIn(bin, bucket)}
            stackId="records"
            fill={AREA_COLOURS[bucket]}
            minPointSize={(_top, index) => (countIn(bins[index], bucket) > 0 ? LEAST_BAR_PX : 0)}
            isAnimationActive={false}
          />
        ))}
      </BarChart>
    </ResponsiveContainer>
  );
}

/** Says no more than it takes to tell the bars apart. */
function axisClock(bins: TimeBin[], timeZone: string): Intl.DateTimeFormat {
  const lengths = bins.map((bin) => Date.parse(bin.to) - Date.parse(bin.from));
  const spanMs = lengths.reduce((sum, length) => sum + length, 0);
  const stepMs = Math.max(...lengths);
  return new Intl.DateTimeFormat("en-GB", {
    timeZone,
    hour: "2-digit",
    minute: "2-digit",
    ...(spanMs > DAY_MS && { day: "numeric", month: "short" }),
    ...(stepMs < MINUTE_MS && { second: "2-digit" }),
    ...(stepMs < 1000 && { fractionalSecondDigits: 1 }),
  });
}

function BinTooltip({ bin, timezone }: { bin: TimeBin | undefined; timezone: string }): ReactNode {
  if (!bin) return null;
  const buckets = BUCKET_ORDER.filter((bucket) => countIn(bin, bucket) > 0);
  return (
    <div role="status" className="bg-card rounded-lg border px-3 py-2 text-xs shadow-lg">
      <p className="text-muted">{formatWindow(bin, timezone)}</p>
      {buckets.length === 0 && <p className="mt-1">No records</p>}
      {buckets.map((bucket) => (
        <p key={bucket} className="mt-1 flex items-center gap-1.5">
          <Swatch colour={AREA_COLOURS[bucket]} />
          {formatCount(countIn(bin, bucket))} {BUCKET_LABELS[bucket]}
        </p>
      ))}
    </div>
  );
}
