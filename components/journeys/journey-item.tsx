import { ArrowRight, Layers2 } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Prose } from "@/components/ui/prose";
import { Swatch } from "@/components/verdict/buckets";
import type { Journey } from "@/lib/model/journey";
import { groupOf, hasSurplusRows } from "@/lib/model/journey-page";
import { STAGE_LABELS } from "@/lib/model/stage";
import { formatCount, listed, plural } from "@/lib/wording/count";
import { describePlace, JOURNEY_GROUP_LABELS } from "@/lib/wording/journey";
import { formatInstant } from "@/lib/wording/time";
import { GROUP_COLOURS } from "./group-colours";

interface Stop {
  name: string;
  /** Null where the id was not seen there. */
  value: string | null;
  aside?: string;
}

export function JourneyItem({ journey, timezone }: { journey: Journey; timezone: string }): ReactNode {
  const group = groupOf(journey);
  return (
    <li className="grid grid-cols-1 items-start gap-x-6 gap-y-2 border-t py-3 wrap-anywhere last:pb-0 lg:grid-cols-[minmax(0,3fr)_minmax(0,7fr)]">
      <div className="flex flex-col gap-1">
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1 text-[13px]">
          <h3 className="font-mono font-semibold">{journey.id}</h3>
          <span className="flex items-center gap-1.5 font-medium">
            <Swatch colour={GROUP_COLOURS[group]} />
            {JOURNEY_GROUP_LABELS[group]}
          </span>
          {hasSurplusRows(journey) && (
            <Badge tone="warn" icon={Layers2}>
              {plural(journey.rows, "row")}
            </Badge>
          )}
        </div>
        <p className="text-muted text-xs">
          Last seen at <span className="text-ink">{STAGE_LABELS[journey.lastStage].name}</span>.{" "}
          <Prose text={journey.note} />
        </p>
      </div>
      <dl className="grid grid-cols-2 gap-1.5 text-xs sm:grid-cols-[4fr_4fr_3fr_3fr] sm:gap-5">
        {stopsOf(journey, timezone).map((stop) => (
          <StopCell key={stop.name} stop={stop} />
        ))}
      </dl>
    </li>
  );
}

function stopsOf({ kafka, records, batch, deadLetter, tablePartitions, rows }: Journey, timezone: string): Stop[] {
  const produced = kafka ? `${formatInstant(kafka.timestamp, timezone, { seconds: true })} ${timezone}` : undefined;
  return [
    {
      name: "Kafka",
      value: kafka && describePlace(kafka),
      aside: records > 1 ? `worst of ${formatCount(records)} records` : produced,
    },
    { name: "Batch", value: batch },
    { name: "Dead letter", value: deadLetter && describePlace(deadLetter) },
    {
      name: "Table partition",
      value: tablePartitions.length > 0 ? listed(tablePartitions, 3) : null,
      aside: rows > 0 ? plural(rows, "row") : undefined,
    },
  ];
}

function StopCell({ stop: { name, value, aside } }: { stop: Stop }): ReactNode {
  return (
    <div
      className={`group/stop relative flex min-w-0 flex-col justify-between rounded-lg border px-2.5 py-1.5 ${value === null ? "text-muted border-dashed" : "bg-sunken"}`}
    >
      <dt className="text-muted">
        {name}
        {aside && ` · ${aside}`}
        <ArrowRight
          aria-hidden
          className="text-neutral absolute top-1/2 -right-4.25 size-3 -translate-y-1/2 group-last/stop:hidden max-sm:hidden"
        />
      </dt>
      <dd className={value === null ? undefined : "font-medium"}>{value ?? "not seen"}</dd>
    </div>
  );
}
