import { countByGroup, groupOf, isTroubled, JOURNEY_GROUPS, troubleFirst, type Journey } from "@/lib/model/journey";
import { labelOf } from "@/lib/model/stage";
import { formatCount, plural } from "@/lib/wording/count";
import { describePlace, JOURNEY_GROUP_LABELS } from "@/lib/wording/plan";
import { capped, joinBlocks, paragraph, type Lines, type Style } from "./layout";

const MAX_TROUBLED = 10;

/** The journeys that a filter selected, out of `total`, all of them in full. */
export function renderJourneys(selected: readonly Journey[], total: number, style: Style): string {
  const share = selected.length === total ? "" : `${formatCount(selected.length)} of `;
  return joinBlocks(style, [
    paragraph(`${share}${plural(total, "traced id")}${countsOf(selected)}`),
    selected.map((journey) => journeyLines(journey, 0)),
  ]);
}

/** For the account of a whole run: the counts, and the first ids that fared badly. */
export function troubledJourneyLines(runId: string, journeys: readonly Journey[]): Lines {
  return [
    paragraph(`${plural(journeys.length, "traced id")}${countsOf(journeys)}`),
    capped(
      troubleFirst(journeys.filter(isTroubled)),
      MAX_TROUBLED,
      (journey) => journeyLines(journey, 2),
      (rest) => paragraph(`and ${rest} more like these`, 2),
    ),
    paragraph(`For every id: rowtrace journeys ${runId}`, 2, "dim"),
  ];
}

function countsOf(journeys: readonly Journey[]): string {
  const counts = countByGroup(journeys);
  const parts = JOURNEY_GROUPS.flatMap((group) => {
    const count = counts[group];
    return count ? [`${formatCount(count)} ${JOURNEY_GROUP_LABELS[group]}`] : [];
  });
  return parts.length > 0 ? `: ${parts.join(", ")}` : "";
}

function journeyLines(journey: Journey, indent: number): Lines {
  const { id, kafka, records, batch, deadLetter, tablePartitions, rows, lastStage, note } = journey;
  const stops = [
    kafka && `Kafka ${describePlace(kafka)}${records > 1 ? ` (one of ${formatCount(records)} records)` : ""}`,
    batch && `batch ${batch}`,
    deadLetter && `dead-letter ${describePlace(deadLetter)}`,
    tablePartitions.length > 0 && `${plural(rows, "row")} in table partition ${tablePartitions.join(", ")}`,
  ];
  const reason = `${JOURNEY_GROUP_LABELS[groupOf(journey)]}, last seen at ${labelOf({ id: lastStage }).name}`;
  return [
    paragraph(`${id}: ${reason}`, indent, isTroubled(journey) ? "bold" : "plain"),
    paragraph(stops.filter(Boolean).join(" → "), indent + 2),
    paragraph(note, indent + 2, "dim"),
  ];
}
