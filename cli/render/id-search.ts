import {
  statusOfFound,
  WAYPOINT_LABELS,
  WAYPOINT_STATUSES,
  type FoundId,
  type IdSearchResult,
  type Waypoint,
} from "@/lib/model/id-search";
import { describeAnswer, describeGaps, describeReach } from "@/lib/wording/id-search";
import { shellWord } from "@/lib/wording/shell";
import { formatInstant } from "@/lib/wording/time";
import { joinBlocks, labelled, MARKS, neutralise, paragraph, type Lines, type Style } from "./layout";

function waypointLines({ name, via, state, note }: Waypoint): Lines {
  const { symbol, tone } = MARKS[WAYPOINT_STATUSES[state]];
  return labelled(symbol, tone, `${name}${via ? ` (through ${via})` : ""}: ${WAYPOINT_LABELS[state]}. ${note}`, 2);
}

function resultLines(found: FoundId): Lines {
  const { id, pipeline, note, way, why, value, timestamp, timezone, around } = found;
  const flags = Object.entries(around ?? {}).map(([name, text]) => `--${name} ${shellWord(text)}`);
  return [
    paragraph(
      `${id}: ${describeAnswer(found)}${pipeline ? `, in ${pipeline}` : ""}`,
      0,
      MARKS[statusOfFound(found)].tone,
    ),
    paragraph(note, 2),
    way.map(waypointLines),
    why && [
      paragraph(why.summary, 2, "bold"),
      paragraph(why.detail, 4),
      paragraph(why.nextStep ? `Next: ${why.nextStep}` : "", 4),
    ],
    timestamp &&
      paragraph(
        `Produced ${formatInstant(timestamp, timezone, { seconds: true })} ${timezone}: ${value ?? ""}`,
        2,
        "dim",
      ),
    around && ["  For a run around it:", `    rowtrace investigate ${neutralise(flags.join(" "))}`],
  ];
}

export function renderIdSearch(search: IdSearchResult, style: Style): string {
  return joinBlocks(style, [
    ...search.results.map(resultLines),
    [
      paragraph(`${search.isDone ? "" : "The search was cancelled. "}${describeReach(search)}`, 0, "dim"),
      describeGaps(search).map((gap) => paragraph(gap, 2, "dim")),
    ],
  ]);
}
