import { Layers2 } from "lucide-react";
import type { ReactNode } from "react";
import { Time } from "@/components/shell/time";
import type { Column } from "@/components/table/columns";
import { Badge } from "@/components/ui/badge";
import { GROUP_COLOURS, Swatch } from "@/components/verdict/buckets";
import type { Journey } from "@/lib/model/journey";
import { groupOf, hasSurplusRows, type JourneyColumn } from "@/lib/model/journey-page";
import { STAGE_LABELS } from "@/lib/model/stage";
import { formatCount, listed, plural } from "@/lib/wording/count";
import { describePlace, JOURNEY_GROUP_LABELS } from "@/lib/wording/plan";
import { Paragraph } from "../ui/prose";

/** After the result come the stops, in the order in which a record passes them. */
export function journeyColumns(timezone: string, unit?: "row"): Column<Journey, JourneyColumn>[] {
  const common: Column<Journey, JourneyColumn>[] = [
    {
      id: "id",
      header: "Id",
      width: "min(11.5rem, 34cqw)",
      cell: ({ id }) => <code className="text-xs leading-5 font-semibold">{id}</code>,
    },
    { id: "bucket", header: "Result", width: "min(21rem, 60cqw)", cell: (journey) => <Result journey={journey} /> },
    { id: "lastStage", header: "Last seen", width: "6.5rem", cell: ({ lastStage }) => STAGE_LABELS[lastStage].name },
    {
      id: "kafka",
      header: "Kafka",
      width: "13rem",
      cell: ({ kafka, records }) => (
        <Stop value={kafka && describePlace(kafka)}>
          {records > 1
            ? `worst of ${formatCount(records)} ${unit ?? "record"}s`
            : kafka && <Time at={kafka.timestamp} zone={timezone} seconds />}
        </Stop>
      ),
    },
  ];
  if (unit) {
    const cell = ({ tablePartitions }: Journey): ReactNode => <Stop value={tablePartitions[0] ?? null} />;
    return [...common, { id: "tablePartitions", header: "Document in", width: "13rem", cell }];
  }
  return [
    ...common,
    { id: "batch", header: "Batch", width: "13rem", cell: ({ batch }) => <Stop value={batch} /> },
    {
      id: "deadLetter",
      header: "Dead letter",
      width: "9.5rem",
      cell: ({ deadLetter }) => <Stop value={deadLetter && describePlace(deadLetter)} />,
    },
    {
      id: "tablePartitions",
      header: "Table partition",
      width: "8.5rem",
      cell: ({ tablePartitions, rows }) => (
        <Stop value={tablePartitions.length > 0 ? listed(tablePartitions, 3) : null}>
          {rows > 0 && plural(rows, "row")}
        </Stop>
      ),
    },
  ];
}

function Result({ journey }: { journey: Journey }): ReactNode {
  const group = groupOf(journey);
  return (
    <>
      <p className="flex flex-wrap items-center gap-x-1.5 font-medium">
        <Swatch colour={GROUP_COLOURS[group]} />
        {JOURNEY_GROUP_LABELS[group]}
        {hasSurplusRows(journey) && (
          <Badge tone="warn" icon={Layers2}>
            {plural(journey.rows, "row")}
          </Badge>
        )}
      </p>
      <Paragraph className="text-muted text-xs" text={journey.note} />
    </>
  );
}

/** `value` is null where the id was not seen there. */
function Stop({ value, children }: { value: string | null; children?: ReactNode }): ReactNode {
  return (
    <>
      <p className={value === null ? "text-muted" : undefined}>{value ?? "not seen"}</p>
      {children && <p className="text-muted text-xs">{children}</p>}
    </>
  );
}
